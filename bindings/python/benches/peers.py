"""Times `next_id` and its peers. First: `pip install ./bindings/python sonyflake-turbo snowflake-id uuid-utils`."""

import statistics
import tempfile
import timeit
from collections.abc import Callable

import floeid

ROUNDS = 41
CALLS = 100_000


def contenders(folder: str) -> dict[str, Callable[[], object]]:
    import snowflake  # type: ignore[import-not-found]
    import sonyflake_turbo  # type: ignore[import-not-found]
    import uuid_utils  # type: ignore[import-not-found]

    return {
        # With 20 sequence bits no tick fills up, so no call waits.
        "floeid": floeid.Generator(folder, layout="time=41,node=2,sequence=20").next_id,
        # It gets all its machine numbers, so that it doesn't wait either.
        "sonyflake-turbo": sonyflake_turbo.SonyFlake(*range(65536)).__next__,
        "snowflake-id": snowflake.SnowflakeGenerator(1).__next__,
        "uuid_utils.uuid7": uuid_utils.uuid7,
    }


def nanoseconds_each(call: Callable[[], object]) -> float:
    return timeit.timeit(call, number=CALLS) / CALLS * 1e9


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        calls = contenders(folder)
        # The contenders take turns, so that a noisy moment slows all of them.
        rounds = [[nanoseconds_each(call) for call in calls.values()] for _ in range(ROUNDS)]
        print(f"{'':20}{'ns an ID':>12}{'floeid / it':>14}")
        for index, name in enumerate(calls):
            cost = statistics.median(costs[index] for costs in rounds)
            ratio = statistics.median(costs[0] / costs[index] for costs in rounds)
            print(f"{name:20}{cost:12.1f}{ratio:14.2f}")
        # Dropping the generator releases its node, which must happen before the folder is removed.
        del calls


if __name__ == "__main__":
    main()
