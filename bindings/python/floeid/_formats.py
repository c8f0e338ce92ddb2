"""Reading and writing IDs. None of this needs a generator."""

import json
import operator
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone

from . import _native

Time = datetime | date | str | int
"""A datetime with its zone, a date in UTC, either in ISO 8601, or Unix milliseconds."""

_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


@dataclass(frozen=True)
class Decoded:
    """The fields of an ID."""

    unix_ms: int
    node: int
    sequence: int
    parts: dict[str, int]
    """The node's named parts, such as `datacenter` and `worker`."""

    @property
    def time(self) -> datetime:
        """The start of the ID's tick, in UTC."""
        return _UNIX_EPOCH + timedelta(milliseconds=self.unix_ms)


def decode(id: int | str, layout: str | None = None, *, epoch: Time | None = None) -> Decoded:
    """Takes an ID apart. An ID doesn't say which layout made it, so give the generator's."""
    return Decoded(**json.loads(_native.decode(to_json(id=decimal(id), layout=layout, epoch=epoch))))


def id_range(start: Time, end: Time, layout: str | None = None, *, epoch: Time | None = None) -> tuple[int, int] | None:
    """The lowest and the highest ID from `start` up to but not including `end`; None if no ID has such a time."""
    ids = json.loads(_native.id_range(to_json(start=start, end=end, layout=layout, epoch=epoch)))
    return None if ids is None else (int(ids[0]), int(ids[1]))


def encode(id: int | str, encoding: str) -> str:
    """The ID in decimal, hex, base32, base36, base58 or base62."""
    return _native.encode(decimal(id), encoding)


def parse(text: str, encoding: str = "decimal") -> int:
    """Reads what `encode` wrote."""
    return _native.parse(text, encoding)


def layouts() -> dict[str, str]:
    """Each preset's name, with its fields."""
    return dict(json.loads(_native.layouts()))


def decimal(id: int | str) -> str:
    """A float is a TypeError, as it may have been rounded."""
    return id if isinstance(id, str) else str(operator.index(id))


def to_json(**fields: object) -> str:
    return json.dumps(fields, default=_plain, allow_nan=False)


def _plain(value: object) -> object:
    # The second is for the integers of libraries such as numpy, and raises the TypeError for anything else.
    return value.isoformat() if isinstance(value, date) else operator.index(value)  # type: ignore[arg-type]
