"""Spread per-image work over the cores. The heavy calls release the GIL, so threads suffice."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from topolens.types import Progress, quiet

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def cores() -> int:
    """The cores this process may use, within any container quota."""
    from joblib import cpu_count

    return int(cpu_count())


def map_threads(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    progress: Progress = quiet,
    stage: str = "",
) -> list[Result]:
    """Apply `function` to every item, in order."""
    if len(items) == 1:
        return [function(items[0])]
    results = []
    pool = ThreadPoolExecutor(cores())
    try:
        for result in pool.map(function, items):
            results.append(result)
            progress(stage, len(results) / len(items))
    finally:
        pool.shutdown(cancel_futures=True)
    return results
