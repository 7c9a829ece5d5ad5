import os
import subprocess
import sys
from itertools import count, islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from entlink.errors import InputError
from entlink.parallel import chunks, workers


def failing():
    yield from range(3)
    raise InputError("line 4")


@pytest.mark.parametrize(("jobs", "threads"), [(1, False), (2, True), (2, False)])
def test_a_map_is_lazy_and_in_order_and_keeps_what_came_before_a_failure(jobs, threads):
    with workers(jobs, threads=threads) as pool:
        assert list(islice(pool.map(abs, endless := count(0, -1)), 20)) == list(range(20))
        assert next(endless) > -30
        for results, error in ((pool.map(abs, failing()), InputError), (pool.map(int, "012x4"), ValueError)):
            assert list(islice(results, 3)) == [0, 1, 2]
            with pytest.raises(error):
                next(results)


@pytest.mark.skipif(os.name != "posix", reason="workers inherit the pipe only there")
def test_workers_end_with_a_killed_parent():
    script = (
        "import os, entlink.parallel\nwith entlink.parallel.workers(2) as pool:\n"
        "    print(sum(pool.map(abs, range(4))), flush=True); os.kill(os.getpid(), 9)"
    )
    # The output ends only when every process that holds it has.
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60).stdout == b"6\n"


def test_a_bad_number_of_jobs():
    with pytest.raises(InputError, match="1 or more"), workers(0):
        pass


@given(st.lists(st.integers(0, 9)), st.integers(1, 20))
def test_chunks_close_as_soon_as_they_are_heavy_enough(items, size):
    cut = list(chunks(items, size, int))
    assert [item for chunk in cut for item in chunk] == items
    assert all(sum(chunk[:-1]) < size for chunk in cut)
    assert all(sum(chunk) >= size for chunk in cut[:-1])
