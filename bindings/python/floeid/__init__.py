"""Snowflake IDs that never repeat: 64 bits, sorted by time, made in this process.

    ids = floeid.Generator(store="postgres://app@db/shop", service="orders")
    ids.next_id()
"""

from ._errors import (
    ClockError,
    ClosedError,
    EpochExhaustedError,
    Error,
    FixedNodeSharedError,
    InvalidValueError,
    LayoutMismatchError,
    LeaseExpiredError,
    NoFreeNodeError,
    SequenceExhaustedError,
    StoreError,
    StoreUnavailableError,
)
from ._formats import Decoded, decode, encode, id_range, layouts, parse
from ._generator import Generator, Status

__all__ = [
    "ClockError",
    "ClosedError",
    "Decoded",
    "EpochExhaustedError",
    "Error",
    "FixedNodeSharedError",
    "Generator",
    "InvalidValueError",
    "LayoutMismatchError",
    "LeaseExpiredError",
    "NoFreeNodeError",
    "SequenceExhaustedError",
    "Status",
    "StoreError",
    "StoreUnavailableError",
    "decode",
    "encode",
    "id_range",
    "layouts",
    "parse",
]
