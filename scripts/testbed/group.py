"""Servers that share a temporary folder, and end with it."""

import contextlib
import os
import signal
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from .kubernetes import ApiServer, Etcd
from .machine import HOST, PASSWORD, USER, install, make_certificates, wait_until
from .mysql import MariaDb, OracleMySql
from .postgres import PgBouncer, Postgres, PostgresWithClock
from .redis import Redis, RedisCluster, Sentinel, Valkey
from .server import Server
from .zookeeper import SecureZooKeeper, ZooKeeper

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
REDIS_KINDS = {"redis": Redis, "valkey": Valkey, "redis-cluster": RedisCluster, "sentinel": Sentinel}
POSTGRES_KINDS = {"postgres": Postgres, "postgres-with-clock": PostgresWithClock}
KINDS = ("zookeeper", "ensemble", "secure-zookeeper", *POSTGRES_KINDS, "mysql", "kubernetes", *REDIS_KINDS)


class Group:
    """The servers of one temporary folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.servers: list[Server] = []

    def add(self, kind: str) -> str:
        """Launches a server of this kind, and returns its URL. `start` waits until it is up."""
        added: Sequence[Server]
        if kind in ("zookeeper", "ensemble"):
            members = [ZooKeeper(self.folder) for _ in range(3 if kind == "ensemble" else 1)]
            added = members
            for member in members:
                member.configure(members)
            url = "zk://" + ",".join(f"{HOST}:{member.port}" for member in members)
        elif kind == "secure-zookeeper":
            secure = SecureZooKeeper(self.folder)
            added = [secure]
            secure.configure([secure])
            files = f"sslrootcert={self.folder}/ca.pem&sslcert={self.folder}/server.pem&sslkey={self.folder}/server.key"
            url = f"zks://{HOST}:{secure.secure_port}?{files}"
        elif kind in REDIS_KINDS:
            redis = REDIS_KINDS[kind](self.folder)
            added = [redis]
            url = redis.url()
        elif kind == "kubernetes":
            etcd = Etcd(self.folder)
            api = ApiServer(self.folder, etcd)
            added = [etcd, api]
            url = api.url()
        elif kind in POSTGRES_KINDS:
            added = [POSTGRES_KINDS[kind](self.folder)]
            url = f"postgres://{USER}:{PASSWORD}@{HOST}:{added[0].port}/postgres"
        else:
            added = [(OracleMySql if os.environ.get("FLOEID_TEST_MYSQLD") else MariaDb)(self.folder)]
            url = f"mysql://{USER}:{PASSWORD}@{HOST}:{added[0].port}/floeid"
        self.servers += added
        for server in added:
            server.launch()
        return url

    def add_pooler(self, mode: str) -> str:
        """Adds a PgBouncer in front of the group's PostgreSQL, and returns its URL."""
        postgres = next(server for server in self.servers if isinstance(server, Postgres))
        pooler = PgBouncer(self.folder, postgres, mode)
        self.servers.append(pooler)
        return f"postgres://{USER}:{PASSWORD}@{HOST}:{pooler.port}/postgres"

    def limit_connections(self) -> None:
        for server in self.servers:
            if isinstance(server, ZooKeeper):
                server.limit_connections()
        self.start()

    def set_clock(self, offset: str) -> None:
        for server in self.servers:
            if isinstance(server, PostgresWithClock):
                server.set_clock(offset)

    def start(self) -> None:
        """Launches each server that isn't running, and waits until all are up."""
        for server in self.servers:
            server.launch()
        for server in self.servers:
            wait_until(server.is_up, f"{server.folder.name} to start")

    def crash(self) -> None:
        """Crashes every server. In a ZooKeeper ensemble it crashes only the leader."""
        members = [server for server in self.servers if isinstance(server, ZooKeeper)]

        def leaders() -> list[Server]:
            return [member for member in members if b"Mode: leader" in member.status()]

        victims = self.servers
        if len(members) > 1:
            wait_until(lambda: bool(leaders()), "a leader")
            victims = leaders()
        for server in victims:
            server.crash()


@contextlib.contextmanager
def temporary_group() -> Iterator[Group]:
    """An empty group in a new folder. At the end of the block, or at a signal, its servers and the folder go."""
    install()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    with tempfile.TemporaryDirectory(prefix="floeid-servers-") as name:
        group = Group(Path(name))
        # PostgreSQL may run as another user, who must be able to reach its own folder inside this one.
        group.folder.chmod(0o711)
        make_certificates(group.folder)
        try:
            yield group
        finally:
            # A second signal must not interrupt the clean-up, and leave servers running.
            for number in STOP_SIGNALS:
                signal.signal(number, signal.SIG_IGN)
            for server in group.servers:
                server.crash()
