"""The servers that the tests run against. `scripts/servers` and `scripts/replicas` are the commands."""
