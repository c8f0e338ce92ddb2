"""PostgreSQL, and PgBouncer in front of it."""

import shutil
import signal
import subprocess
from pathlib import Path

from .machine import HOST, IS_ROOT, MOST_CONNECTIONS, PASSWORD, USER, call, find, libfaketime
from .server import Server


class Postgres(Server):
    # Unlike SIGKILL, this also ends PostgreSQL's child processes at once. They write no checkpoint, so the next start
    # is a recovery from a crash.
    crash_signal = signal.SIGQUIT

    def __init__(self, parent: Path) -> None:
        super().__init__(parent)
        (self.folder / "password").write_text(PASSWORD)
        shutil.copy(parent / "server.key", self.folder)
        shutil.copy(parent / "server.pem", self.folder)
        if IS_ROOT:  # PostgreSQL refuses to run as root.
            self.run_as = {"user": "postgres", "group": "postgres", "extra_groups": []}
            for path in (self.folder, *self.folder.iterdir()):
                shutil.chown(path, "postgres")
        options = f"-D data -U {USER} -A md5 --pwfile password -E UTF8 --no-locale --no-sync"
        call(find("initdb"), *options.split(), cwd=self.folder, **self.run_as)

    def command(self) -> list[str]:
        settings = f"unix_socket_directories= max_connections={MOST_CONNECTIONS} shared_buffers=16MB ssl=on"
        settings += " ssl_cert_file=../server.pem ssl_key_file=../server.key"
        address = ["-h", HOST, "-p", str(self.port)]
        return [str(find("postgres")), "-D", "data", *address, *(f"--{setting}" for setting in settings.split())]

    def serves(self) -> bool:
        probe = [str(find("pg_isready")), "-q", "-h", HOST, "-p", str(self.port), "-U", USER, "-d", "postgres"]
        return subprocess.run(probe, check=False).returncode == 0


class PostgresWithClock(Postgres):
    """A PostgreSQL whose clock can be set, through libfaketime. The machine's own clock is left alone."""

    def __init__(self, parent: Path) -> None:
        super().__init__(parent)
        self.set_clock("+0")
        self.environment |= {
            "LD_PRELOAD": libfaketime(),
            "FAKETIME_TIMESTAMP_FILE": str(self.folder / "clock"),
            "FAKETIME_NO_CACHE": "1",
            "DONT_FAKE_MONOTONIC": "1",
        }

    def set_clock(self, offset: str) -> None:
        """`offset` is in seconds, with its sign. It may be followed by a speed, such as `x0.5`."""
        # Renamed into place, so that the server never reads half of it.
        (self.folder / "new-clock").write_text(offset)
        (self.folder / "new-clock").chmod(0o644)
        (self.folder / "new-clock").rename(self.folder / "clock")


class PgBouncer(Server):
    """A PgBouncer with its default settings, apart from the pooling mode."""

    def __init__(self, parent: Path, postgres: Postgres, mode: str) -> None:
        super().__init__(parent)
        self.run_as = postgres.run_as  # It refuses to run as root too.
        (self.folder / "users").write_text(f'"{USER}" "{PASSWORD}"\n')
        settings = f"listen_addr={HOST} listen_port={self.port} unix_socket_dir= auth_file=users pool_mode={mode}"
        lines = ["[databases]", f"* = host={HOST} port={postgres.port}", "[pgbouncer]", *settings.split()]
        (self.folder / "pgbouncer.ini").write_text("\n".join(lines))

    def command(self) -> list[str]:
        return [str(find("pgbouncer")), "pgbouncer.ini"]

    def serves(self) -> bool:
        # PostgreSQL's SSLRequest message. It needs no login, and a PgBouncer without TLS answers it with N.
        asks_for_tls = bytes.fromhex("0000000804d2162f")
        return self.exchange(asks_for_tls, 1) == b"N"
