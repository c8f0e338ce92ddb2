"""What all servers have in common."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any

from .machine import HOST, free_port


class Server:
    """One server process. Its folder and port outlast a crash."""

    crash_signal = signal.SIGKILL

    def __init__(self, parent: Path) -> None:
        self.port = free_port()
        self.folder = parent / f"{type(self).__name__.lower()}-{self.port}"
        self.folder.mkdir()
        self.process: subprocess.Popen[bytes] | None = None
        self.run_as: dict[str, Any] = {}
        self.environment = dict(os.environ)

    def command(self) -> list[str]:
        """The command line that runs the server in the foreground, from its own folder."""
        raise NotImplementedError

    def serves(self) -> bool:
        """Whether the server is ready for clients."""
        raise NotImplementedError

    def exchange(self, request: bytes, length: int) -> bytes:
        """Up to `length` bytes of the server's answer; none if it doesn't answer."""
        with contextlib.suppress(OSError), socket.create_connection((HOST, self.port), timeout=2) as connection:
            connection.sendall(request)
            return connection.makefile("rb").read(length)
        return b""

    def launch(self) -> None:
        if self.process is None:
            with open(self.folder / "log", "ab") as log:
                streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
                options = streams | self.run_as
                self.process = subprocess.Popen(self.command(), cwd=self.folder, env=self.environment, **options)

    def is_up(self) -> bool:
        """Like `serves`, but if the server's process has ended, this script exits with the server's log."""
        if self.process is None or self.process.poll() is not None:
            sys.exit(f"servers: {self.folder.name} ended:\n{(self.folder / 'log').read_text(errors='replace')}")
        return self.serves()

    def crash(self) -> None:
        if self.process is not None:
            self.process.send_signal(self.crash_signal)
            self.process.wait()
            self.process = None
