"""Where and when a request's work runs, so that short ones are cheap and none waits for a much longer one."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from anyio import CapacityLimiter, to_thread
from starlette.responses import Response

from entlink.linker import Linker
from entlink.server.errors import json_response

SHORT = 1000  # bytes of a request that is answered sooner than a thread could be handed it
LONG = 200_000  # bytes of a request that waits for the other long ones, which bounds the memory in use


@dataclass(frozen=True)
class Job:
    """One text for one of the linker's verbs. ``finish`` makes the reply of its result."""

    verb: str
    text: str
    options: dict[str, Any]
    finish: Callable[[Any], Any]


class Scheduler:
    """Short requests run on the event loop, unless the linker is ``slow``. The rest go to threads.

    Most of a short text's cost is that of a call, whatever its size. So the jobs that arrive in one turn of
    the loop with the same options make one batch, and none waits for more to come.
    """

    def __init__(self, linker: Linker, slow: bool) -> None:
        self._linker, self._slow = linker, slow
        self._medium, self._long = CapacityLimiter(8), CapacityLimiter(1)
        self._waiting: dict[tuple[Any, ...], list[tuple[Job, asyncio.Future[Any]]]] = {}

    async def respond(self, work: Callable[[], Any], size: int) -> Response:
        """The response to a request of ``size`` bytes. ``work`` gives it, or its JSON, or a job."""
        if size > SHORT or self._slow:
            return await to_thread.run_sync(
                self._alone, work, limiter=self._long if size > LONG else self._medium
            )
        reply = work()
        return _response(reply.finish(await self._pooled(reply)) if isinstance(reply, Job) else reply)

    def _alone(self, work: Callable[[], Any]) -> Response:
        reply = work()
        return _response(reply.finish(self._results([reply])[0]) if isinstance(reply, Job) else reply)

    def _pooled(self, job: Job) -> asyncio.Future[Any]:
        loop, key = asyncio.get_running_loop(), (job.verb, *job.options.items())
        if key not in self._waiting:
            loop.call_soon(self._flush, key)
        self._waiting.setdefault(key, []).append((job, future := loop.create_future()))
        return future

    def _flush(self, key: tuple[Any, ...]) -> None:
        self._settle([(job, future) for job, future in self._waiting.pop(key) if not future.cancelled()])

    def _settle(self, waiting: list[tuple[Job, asyncio.Future[Any]]]) -> None:
        try:
            results = self._results([job for job, _ in waiting]) if waiting else []
        except Exception as error:
            if len(waiting) == 1:
                waiting[0][1].set_exception(error)
            else:  # one caller's text must not fail the others
                for one in waiting:
                    self._settle([one])
        else:
            for (_, future), result in zip(waiting, results, strict=True):
                future.set_result(result)

    def _results(self, jobs: list[Job]) -> list[Any]:
        many = getattr(self._linker, f"{jobs[0].verb}_many")
        return list(many([job.text for job in jobs], **jobs[0].options))


def _response(reply: Any) -> Response:
    return reply if isinstance(reply, Response) else json_response(reply)
