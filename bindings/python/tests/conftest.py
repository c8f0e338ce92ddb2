"""Helpers for reaching the test servers, and for running programs. `scripts/check-bindings` runs these tests."""

import json
import os
import subprocess
import sys
import textwrap
import time
import uuid
from pathlib import Path

import psycopg
import pytest

ROOT = Path(__file__).resolve().parents[3]
PATIENCE_SECONDS = 60


def setting(name):
    """A variable that `scripts/servers` sets. Without it the test fails under CI=true, and is skipped elsewhere."""
    if value := os.environ.get(name):
        return value
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} isn't set; use `scripts/servers run`")


def eventually(attempt):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := attempt()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def floeid_command(*words):
    """The command-line tool. It gets an empty environment, so no FLOEID_ variable can affect it."""
    return ["env", "-i", os.environ.get("FLOEID_TEST_COMMAND", ROOT / "target/debug/floeid"), *map(str, words)]


def node_states(store, service="default"):
    listing = subprocess.check_output(floeid_command("nodes", "--json", "--store", store, "--service", service))
    return [node["state"] for node in json.loads(listing)["nodes"]]


def fresh_database(server):
    name = f"floeid_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server.rpartition('/')[0]}/{name}"


@pytest.fixture
def postgres():
    return fresh_database(setting("FLOEID_TEST_POSTGRES"))


@pytest.fixture
def run(tmp_path):
    """Runs source as a program of its own, in a temporary folder, and returns how that went."""

    def run(source, *arguments, check=True):
        (tmp_path / "program.py").write_text(textwrap.dedent(source))
        command = [sys.executable, "program.py", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120, check=False)
        assert not check or done.returncode == 0, done.stderr
        return done

    return run
