"""What the native part needs of the interpreter: its log, and its exit."""

import atexit
import json
import logging
import sys

from . import _native

_LEVELS = {"error": logging.ERROR, "warn": logging.WARNING, "info": logging.INFO}
_logger = logging.getLogger("floeid")


def log(event_json: str) -> None:
    event = json.loads(event_json)
    fields = " ".join(f"{name}={value}" for name, value in event["fields"].items())
    _logger.log(_LEVELS[event["level"]], "%s %s", event["message"], fields, extra={"floeid": event["fields"]})


def release_at_exit() -> None:
    """Called once in each process that uses a generator."""
    atexit.register(_native.release_all)
    # A child of multiprocessing ends without running those handlers. It runs multiprocessing's own.
    if util := sys.modules.get("multiprocessing.util"):
        util.Finalize(None, _native.release_all, exitpriority=-1000)
