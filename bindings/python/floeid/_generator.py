"""The generator. Its calls for IDs are inherited from the native class, so that no Python code runs in them."""

import json
import os
from dataclasses import dataclass
from datetime import timedelta

from . import _native
from ._errors import Error, from_fields
from ._formats import Decoded, Time, decimal, decode, to_json

Duration = timedelta | float
"""A number is in seconds."""


@dataclass(frozen=True)
class Status:
    """A generator's state, for health checks and metrics."""

    fault: Error | None
    """Why no ID could be issued; None when healthy."""
    node: int | None
    lease_left: timedelta | None
    """How long IDs would keep flowing if the store went away; None on a fixed node."""
    epoch_left: timedelta
    last_store_error: str | None
    failed_renewals: int
    lost_leases: int
    store_losses: int
    node_changes: int
    full_ticks: int
    backward_steps: int


class Generator(_native.Core):
    """Issues unique, rising IDs to any number of threads. Make one for the program, and share it.

    Give it a `store` to lease a node from, which is a folder or a URL, or a fixed `node` that no other process has.
    With a store, a forked child claims a node of its own at its first call, and nodes are released at exit.

    IDs are unique within one store and `service`. `layout` is a preset's name or a list of fields, and `epoch` replaces
    its epoch. `nodes` limits the lease to a first and a last node. `lease` is 10 s by default; `tolerance` is how far
    the clock may step back; `borrow` is how far times may run ahead in a burst. With `after`, only IDs above that one
    are issued. `spread` makes `id % n` even at low traffic.
    """

    def __new__(  # noqa: PYI034 (`Self` needs Python 3.11)
        cls,
        store: str | os.PathLike[str] | None = None,
        service: str | None = None,
        *,
        node: int | None = None,
        nodes: tuple[int, int] | None = None,
        layout: str | None = None,
        epoch: Time | None = None,
        lease: Duration | None = None,
        tolerance: Duration | None = None,
        borrow: Duration | None = None,
        after: int | str | None = None,
        spread: bool = False,
    ) -> "Generator":
        settings = to_json(
            store=None if store is None else os.fspath(store),
            service=service,
            node=node,
            nodes=nodes,
            layout=layout,
            epoch=epoch,
            lease_ms=_millis(lease),
            tolerance_ms=_millis(tolerance),
            borrow_ms=_millis(borrow),
            after=None if after is None else decimal(after),
            spread=spread,
        )
        return super().__new__(cls, settings)

    def decode(self, id: int | str) -> Decoded:
        """Takes an ID of this generator's layout apart."""
        return decode(id, self.layout)

    def status(self) -> Status:
        """The state right now. It uses up no ID, and asks the store only if a forked child has no node yet."""
        fields = json.loads(self._status())
        fault, lease_left, epoch_left = map(fields.pop, ["fault", "lease_left_ms", "epoch_left_ms"])
        return Status(
            fault=fault and from_fields(fault),
            lease_left=None if lease_left is None else timedelta(milliseconds=lease_left),
            epoch_left=timedelta(milliseconds=min(epoch_left, timedelta.max.days * 86_400_000)),
            **fields,
        )

    def __enter__(self) -> "Generator":  # noqa: PYI034
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        # Not the store, whose URL may hold a password.
        return f"<floeid.Generator layout={self.layout!r}>"


def _millis(length: Duration | None) -> float | None:
    if length is None:
        return None
    return 1000 * (length.total_seconds() if isinstance(length, timedelta) else float(length))
