"""The exceptions."""

import json
from typing import Any


class Error(Exception):
    """The base of all of floeid's exceptions."""

    retry_after: float | None = None
    """For a fault that clears by itself, the seconds to wait before calling again."""


class InvalidValueError(Error, ValueError):
    """A setting, an ID or a time can't be used."""


class ClockError(Error):
    """The clock moved backwards, is before the epoch, or is far from the store's."""


class SequenceExhaustedError(Error):
    """The tick is full, and the next one didn't come in time."""


class EpochExhaustedError(Error):
    """The layout has run out of time."""


class LeaseExpiredError(Error):
    """The lease ran out while the store was away. IDs resume by themselves."""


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
    """The service has another layout or epoch."""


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

# Tracebacks then show the public name.
for _kind in (Error, *_BY_CODE.values()):
    _kind.__module__ = "floeid"


def from_fields(fields: dict[str, Any]) -> Error:
    error = _BY_CODE.get(fields["code"], Error)(fields["message"])
    if fields["retry_after_ms"] is not None:
        error.retry_after = fields["retry_after_ms"] / 1000
    return error


def from_json(text: str) -> Error:
    return from_fields(json.loads(text))
