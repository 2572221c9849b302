"""Where the work runs: on this machine's cores, or on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import contextmanager

from topolens.errors import UnavailableError
from topolens.parallel import cores

WAIT_SECONDS = 30


@contextmanager
def open_executor(scheduler: str | None) -> Iterator[Executor]:
    """Work that has not started when the context ends is dropped."""
    if scheduler:
        with _cluster(scheduler) as executor:
            yield executor
        return
    pool = ThreadPoolExecutor(cores())
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _cluster(scheduler: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise UnavailableError(
            "TOPOLENS_DASK_SCHEDULER is set but Dask is missing. Install the 'dask' extra."
        ) from None
    try:
        client = Client(scheduler, timeout=WAIT_SECONDS, set_as_default=False)
    except OSError:
        raise UnavailableError("No Dask scheduler answers at TOPOLENS_DASK_SCHEDULER.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WAIT_SECONDS)
        except TimeoutError:
            raise UnavailableError(
                "The Dask scheduler has no workers. Start at least one."
            ) from None
        try:
            yield client.get_executor(pure=False)
        except KilledWorker:
            raise UnavailableError("Dask workers died again and again on the same work.") from None
        except CancelledError:
            raise UnavailableError("The Dask scheduler went away during the work.") from None
