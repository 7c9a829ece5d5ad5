"""Heavy work is a map over shards, written once against ``concurrent.futures.Executor``."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from entlink.errors import InputError

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Workers:
    """Where a map runs: on an executor with ``count`` workers, or in the caller when there is none."""

    executor: Executor | None = None
    count: int = 1

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Lazy and in order, with few items in flight. Results before a failing item are still given."""
        if self.executor is None:
            yield from map(function, items)
            return
        pending: deque[Future[R]] = deque()
        remaining = iter(items)
        try:
            while True:
                try:
                    item = next(remaining)
                except StopIteration:
                    break
                except Exception:
                    yield from (future.result() for future in pending)
                    raise
                pending.append(self.executor.submit(function, item))
                if len(pending) > 2 * self.count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


def job_count(jobs: int | None) -> int:
    """``jobs``, checked; None means every core that this process may use."""
    if jobs is None:
        from loky import cpu_count

        return cpu_count()
    if jobs < 1:
        raise InputError(f"The number of jobs must be 1 or more, not {jobs}.")
    return jobs


@contextmanager
def workers(jobs: int | None = None, *, threads: bool = False) -> Iterator[Workers]:
    """Local workers. Processes come from loky, which needs neither fork nor a ``__main__`` guard."""
    count = job_count(jobs)
    if count == 1:
        yield Workers()
    elif threads:
        with ThreadPoolExecutor(count) as pool:
            yield Workers(pool, count)
    else:
        from loky import ProcessPoolExecutor

        with ProcessPoolExecutor(count, env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}) as pool:
            yield Workers(pool, count)


def chunks(items: Iterable[T], size: int, weight: Callable[[T], int] | None = None) -> Iterator[list[T]]:
    """Lists of about ``size`` items, or that much weight. What was read before an error is still given."""
    chunk: list[T] = []
    total = 0
    try:
        for item in items:
            chunk.append(item)
            total += weight(item) if weight else 1
            if total >= size:
                yield chunk
                chunk, total = [], 0
    except Exception:
        if chunk:
            yield chunk
        raise
    if chunk:
        yield chunk
