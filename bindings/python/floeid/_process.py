"""What the native part needs of the interpreter: its log, and its exit."""

import atexit
import json
import logging
import os
import sys
import threading

from . import _native

_LEVELS = {"error": logging.ERROR, "warn": logging.WARNING, "info": logging.INFO}
_logger = logging.getLogger("floeid")

# Events are logged by another thread. A fork waits for it, or the child could inherit a stream that is locked for ever.
_logging = threading.RLock()
if sys.platform != "win32":
    os.register_at_fork(before=_logging.acquire, after_in_parent=_logging.release, after_in_child=_logging.release)


def log(event_json: str) -> None:
    event = json.loads(event_json)
    fields = " ".join(f"{name}={value}" for name, value in event["fields"].items())
    line = f"{event['message']} {fields}".rstrip()
    with _logging:
        _logger.log(_LEVELS[event["level"]], "%s", line, extra={"floeid": event["fields"]})


def release_at_exit() -> None:
    """Called once in each process that uses a generator."""
    atexit.register(_native.release_all)
    # A child of multiprocessing ends without running those handlers. It runs multiprocessing's own.
    if util := sys.modules.get("multiprocessing.util"):

        def register(_: object) -> None:
            util.Finalize(None, _native.release_all, exitpriority=-1000)

        register(None)
        # A child that imports the main module again forgets the handlers of that import, and then calls this.
        util.register_after_fork(_native, register)
