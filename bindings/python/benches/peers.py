"""`next_id` against other packages: `pip install ./bindings/python sonyflake-turbo snowflake-id uuid-utils`, then run this."""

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
        # 20 sequence bits, so that the cap doesn't bind.
        "floeid": floeid.Generator(folder, layout="time=41,node=2,sequence=20").next_id,
        # With all its machine numbers, for the same reason.
        "sonyflake-turbo": sonyflake_turbo.SonyFlake(*range(65536)).__next__,
        "snowflake-id": snowflake.SnowflakeGenerator(1).__next__,
        "uuid_utils.uuid7": uuid_utils.uuid7,
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        calls = contenders(folder)
        rounds = [[timeit.timeit(call, number=CALLS) / CALLS * 1e9 for call in calls.values()] for _ in range(ROUNDS)]
        print(f"{'':20}{'ns an ID':>12}{'floeid / it':>14}")
        for index, name in enumerate(calls):
            cost = statistics.median(costs[index] for costs in rounds)
            ratio = statistics.median(costs[0] / costs[index] for costs in rounds)
            print(f"{name:20}{cost:12.1f}{ratio:14.2f}")
        del calls


if __name__ == "__main__":
    main()
