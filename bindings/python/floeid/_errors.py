"""The exceptions, and how an error of the native module becomes one."""

import json
from typing import Any


class Error(Exception):
    """The base of all of floeid's exceptions. It is raised itself if the OS refuses a thread or another resource."""

    retry_after: float | None = None
    """For an expired lease, a full tick or a clock that moved back, the seconds to wait before asking again."""


class InvalidValueError(Error, ValueError):
    """A setting, an ID or a time can't be used."""


class ClockError(Error):
    """The clock moved back, or is outside the layout's lifetime, far from the store's, or far behind `after`."""


class SequenceExhaustedError(Error):
    """The current tick has no IDs left, and the next tick didn't come in time."""


class EpochExhaustedError(Error):
    """The layout's time field is used up, so no later ID fits in it."""


class LeaseExpiredError(Error):
    """The lease on the node has run out or was lost. IDs resume by themselves when the store grants another."""


class ClosedError(Error):
    """The generator was closed."""


class FixedNodeSharedError(Error):
    """Another process has this fixed node: the one that forked this one, or another copy of this program."""


class StoreError(Error):
    """The store refused a request, or what it holds can't be read."""


class StoreUnavailableError(StoreError):
    """The store can't be reached, or didn't answer in time."""


class NoFreeNodeError(StoreError):
    """Every node of the service is taken."""


class LayoutMismatchError(StoreError):
    """The service's first generator had another layout or epoch than this one."""


_BY_CODE: dict[str, type[Error]] = {
    "INVALID_VALUE": InvalidValueError,
    "CLOCK": ClockError,
    "SEQUENCE_EXHAUSTED": SequenceExhaustedError,
    "EPOCH_EXHAUSTED": EpochExhaustedError,
    "LEASE_EXPIRED": LeaseExpiredError,
    "CLOSED": ClosedError,
    "FIXED_NODE_SHARED": FixedNodeSharedError,
    "STORE": StoreError,
    "STORE_UNAVAILABLE": StoreUnavailableError,
    "NO_FREE_NODE": NoFreeNodeError,
    "LAYOUT_MISMATCH": LayoutMismatchError,
}

# So that a traceback shows `floeid.ClockError`, and not the name of this private module.
for _kind in (Error, *_BY_CODE.values()):
    _kind.__module__ = "floeid"


def from_fields(fields: dict[str, Any]) -> Error:
    """The exception for a `Failure` of the Rust code."""
    error = _BY_CODE.get(fields["code"], Error)(fields["message"])
    if fields["retry_after_ms"] is not None:
        error.retry_after = fields["retry_after_ms"] / 1000
    return error


def from_json(text: str) -> Error:
    """The native module calls this by name, and raises the result."""
    return from_fields(json.loads(text))
