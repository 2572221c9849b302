import numpy  # noqa: F401  (loads BLAS)
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from topolens.features.threads import serial_libraries


def threads():
    return {each["num_threads"] for each in threadpool_info() if "numpy" in each["filepath"]}


def test_the_limit_ends_with_the_call_even_if_it_fails():
    @serial_libraries()
    def cancelled():
        assert threads() <= {1}
        raise InterruptedError

    with threadpool_limits(2):
        before = threads()
        with pytest.raises(InterruptedError):
            cancelled()
        assert threads() == before
