"""Redis and Valkey, with nothing kept on disk. Redis Cluster and Sentinel are here to test that floeid refuses them."""

from pathlib import Path

from .machine import HOST, PASSWORD, USER, find, free_port
from .server import Server


class Redis(Server):
    program = "redis-server"

    def __init__(self, parent: Path) -> None:
        super().__init__(parent)
        settings = [
            f"bind {HOST}",
            f"port {self.port}",
            'save ""',
            f"requirepass {PASSWORD}",
            f"user {USER} on >{PASSWORD} ~* &* +@all",
            *self.own_settings(),
        ]
        (self.folder / "redis.conf").write_text("\n".join(settings))

    def own_settings(self) -> list[str]:
        files = ["tls-cert-file ../server.pem", "tls-key-file ../server.key", "tls-ca-cert-file ../ca.pem"]
        return [f"tls-port {free_port()}", *files]

    def command(self) -> list[str]:
        return [str(find(self.program)), "redis.conf"]

    def url(self) -> str:
        return f"redis://{USER}:{PASSWORD}@{HOST}:{self.port}/0"

    def serves(self) -> bool:
        return self.exchange(f"AUTH {PASSWORD}\r\nPING\r\n".encode(), 10).endswith(b"+PONG")


class Valkey(Redis):
    program = "valkey-server"

    def own_settings(self) -> list[str]:
        return []


class RedisCluster(Redis):
    def own_settings(self) -> list[str]:
        return ["cluster-enabled yes", f"cluster-port {free_port()}"]


class Sentinel(Redis):
    def own_settings(self) -> list[str]:
        return []

    def command(self) -> list[str]:
        return [*super().command(), "--sentinel"]
