"""Keep BLAS and OpenMP from competing with the threads that work on one image each."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@contextmanager
def serial_libraries() -> Iterator[None]:
    """Run each library call on its caller's thread. Also works as a decorator.

    The libraries' own threads wait by spinning, which slows small products many times over when
    the cores are busy.
    """
    with _libraries().limit(limits=1):
        yield


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()
