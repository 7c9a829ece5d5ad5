"""Heavy work is a map over shards, written once against ``concurrent.futures.Executor``."""

import atexit
import gc
import os
import pickle
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from threading import Thread
from typing import Any, TypeVar

from entlink.errors import EntlinkError, InputError, require_extra

T = TypeVar("T")
R = TypeVar("R")

CLUSTER_WAIT = 10  # seconds for the scheduler to answer, and again for its first worker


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
                pending.append(self.executor.submit(partial(function, item)))  # Dask walks into arguments
                if len(pending) > 2 * self.count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


def _pickled(function: Callable[[T], R], item: T) -> bytes:
    return pickle.dumps(function(item))


class _Remote(Workers):
    """Results travel as bytes, since Dask would hand arrays back at unaligned addresses."""

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        yield from map(pickle.loads, super().map(partial(_pickled, function), items))


def job_count(jobs: int | None) -> int:
    """``jobs``, checked; None means every core that this process may use."""
    if jobs is None:
        from loky import cpu_count

        return cpu_count()
    if jobs < 1:
        raise InputError(f"The number of jobs must be 1 or more, not {jobs}.")
    return jobs


def _start_worker(lifeline: Any) -> None:
    """Nothing is ever sent down the pipe. It closes when the parent dies, so a kill leaves no orphans."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the parent ends its workers
    gc.set_threshold(100_000)  # batches make many objects and few cycles
    atexit.register(gc.freeze)  # or exiting would walk through all of Numba's

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    Thread(target=watch, daemon=True).start()


@contextmanager
def _processes(count: int) -> Iterator[Workers]:
    """Processes come from loky, which needs neither fork nor a ``__main__`` guard."""
    from multiprocessing import Pipe

    from loky import ProcessPoolExecutor

    lifeline, held = Pipe(duplex=False)
    env = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    env["LOKY_MAX_MEMORY_LEAK_SIZE"] = "1e15"  # loky would take a knowledge base's mapped pages for a leak
    pool = ProcessPoolExecutor(count, initializer=_start_worker, initargs=(lifeline,), env=env)
    with lifeline, held, pool:
        try:
            yield Workers(pool, count)
        except KeyboardInterrupt:
            pool.shutdown(kill_workers=True)
            raise


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    require_extra("cluster", "distributed", "Running on a cluster")
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=CLUSTER_WAIT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CLUSTER_WAIT)
        except TimeoutError:
            raise InputError(
                f"The cluster at {address} has no workers. Start some with `dask worker {address}`."
            ) from None
        try:
            yield _Remote(client.get_executor(pure=False), sum(client.nthreads().values()))
        except KilledWorker as error:
            raise EntlinkError(
                f"One piece of work ended several workers of {address}. Raise their --memory-limit."
            ) from error


@contextmanager
def workers(
    jobs: int | None = None, *, threads: bool = False, cluster: str | None = None
) -> Iterator[Workers]:
    """Local processes or threads, or else all the workers of the Dask scheduler at the address ``cluster``.

    A cluster runs an item again if its worker dies, so a mapped function must be safe to repeat.
    """
    count = job_count(jobs)
    if cluster is not None:
        with _cluster(cluster) as remote:
            yield remote
    elif count == 1:
        yield Workers()
    elif threads:
        with ThreadPoolExecutor(count) as pool:
            yield Workers(pool, count)
    else:
        with _processes(count) as local:
            yield local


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
