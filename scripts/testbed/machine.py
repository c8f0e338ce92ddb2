"""Finds and installs programs, runs them, and waits for them."""

import contextlib
import glob
import os
import random
import shlex
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
USER = "floeid"
PASSWORD = "test-password"
ZOOKEEPER_JAR = "/usr/share/java/zookeeper.jar"
PATIENCE_SECONDS = 120
# Room for the benchmark that starts 1,000 generators at once. Each may have two connections while the server is slow.
MOST_CONNECTIONS = 2200
IS_ROOT = os.geteuid() == 0
# Where the servers that Debian lacks are installed, from conda-forge.
CONDA_PREFIX = Path(__file__).resolve().parents[2] / "target" / "servers"
# Each package, with the program that shows it to be installed.
CONDA_PACKAGES = {"kubernetes-server=1.34": "kube-apiserver", "kubernetes-client=1.34": "kubectl", "valkey-server": "valkey-server"}


def find(program: str) -> str | None:
    folders = [os.environ.get("PATH", ""), "/usr/sbin", *sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True)]
    if program in CONDA_PACKAGES.values():
        folders.insert(0, str(CONDA_PREFIX / "bin"))
    return shutil.which(program, path=os.pathsep.join(folders))


def install() -> None:
    install_from_debian()
    if find("micromamba") and not all(find(program) for program in CONDA_PACKAGES.values()):
        call("micromamba", "create", "--yes", "--prefix", CONDA_PREFIX, "--channel", "conda-forge", *CONDA_PACKAGES)


def install_from_debian() -> None:
    present = {
        "zookeeper": os.path.exists(ZOOKEEPER_JAR) and find("java"),
        "postgresql": find("initdb"),
        "pgbouncer": find("pgbouncer"),
        "mariadb-server": find("mariadbd"),
        "redis-server": find("redis-server"),
        "etcd-server": find("etcd"),
        "openssl": find("openssl"),
        "faketime": find("faketime"),
    }
    missing = [package for package, found in present.items() if not found]
    if not missing:
        return
    if not find("apt-get"):
        sys.exit(f"servers: install these first: {' '.join(missing)}")
    apt = [*([] if IS_ROOT else ["sudo"]), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    for arguments in (["update"], ["install", "-y", "--no-install-recommends", *missing]):
        subprocess.run(apt + arguments, check=True, stdin=subprocess.DEVNULL, stdout=sys.stderr)


def free_port() -> int:
    """A port that nothing listens on.

    It lies below the range that the kernel uses for outgoing connections. In that range, a connection could take a
    crashed server's port before the server comes back.
    """
    while True:
        port = random.randrange(10_000, 32_000)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((HOST, port))
            return port


def call(*command: object, **options: Any) -> None:
    """Runs a command quietly. If that fails, this script exits with the command's output."""
    words = [str(word) for word in command]
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        sys.exit(f"servers: {shlex.join(words)} failed:\n{done.stdout}{done.stderr}")


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"servers: waited {PATIENCE_SECONDS} s for {what}")
        time.sleep(0.05)


def libfaketime() -> str:
    """The library that gives one process a wall clock of its own, for LD_PRELOAD.

    The `faketime` command isn't used. It fails if a killed process with the same id has left its semaphore behind.
    """
    return glob.glob("/usr/lib/*/faketime/libfaketime.so.1")[0]


def make_certificates(folder: Path) -> None:
    """Makes an authority, a server's certificate signed by it, and a second authority that has signed nothing."""
    # Dated a day back, for the tests that set one process's clock behind.
    yesterday = ["env", f"LD_PRELOAD={libfaketime()}", "FAKETIME=-1d"]
    new = yesterday + "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30".split()
    call(*new, "-subj", "/CN=floeid test CA", "-keyout", "ca.key", "-out", "ca.pem", cwd=folder)
    call(*new, "-subj", "/CN=another CA", "-keyout", "other-ca.key", "-out", "other-ca.pem", cwd=folder)
    call(
        *new,
        *"-subj /CN=localhost -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key".split(),
        *f"-addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost,IP:{HOST}".split(),
        cwd=folder,
    )
