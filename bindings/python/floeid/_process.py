"""Functions that the native module calls by name: to log an event, and to have nodes released at exit."""

import atexit
import json
import logging
import os
import sys
import threading

from . import _native

_LEVELS = {"error": logging.ERROR, "warn": logging.WARNING, "info": logging.INFO}
_logger = logging.getLogger("floeid")

# A background thread logs the events. If the process forked while that thread was writing, the child would inherit an
# output stream that stays locked for ever. So the thread holds this lock while it logs, and a fork waits for the lock.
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
    """Has this process release its nodes when it exits. It is called once in each process that uses a generator."""
    atexit.register(_native.release_all)
    # A child of multiprocessing can end without running atexit's handlers, but it does run multiprocessing's
    # finalizers.
    if util := sys.modules.get("multiprocessing.util"):

        def register(_: object) -> None:
            util.Finalize(None, _native.release_all, exitpriority=-1000)

        register(None)
        # A child of the fork server imports the main module, and may get here during that import. multiprocessing then
        # clears the child's finalizers and runs its after-fork hooks, so this hook registers the finalizer again.
        util.register_after_fork(_native, register)
