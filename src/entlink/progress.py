"""Progress on stderr. The library is silent until a caller enters ``reporting()``."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

_enabled = ContextVar("enabled", default=False)
_bars: ContextVar[Any] = ContextVar("bars", default=None)


@contextmanager
def reporting(enabled: bool = True) -> Iterator[None]:
    """Show, or hide, the steps taken inside this block."""
    token = _enabled.set(enabled)
    try:
        yield
    finally:
        _enabled.reset(token)


def say(message: str) -> None:
    """One line for the user, if progress is shown."""
    if _enabled.get():
        print(message, file=sys.stderr, flush=True)


@contextmanager
def _display() -> Iterator[Any]:
    """The live display, shared by nested steps."""
    if _bars.get() is not None:
        yield _bars.get()
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    clock = TimeRemainingColumn(compact=True, elapsed_when_finished=True)
    columns = (TextColumn("{task.description:<32}"), BarColumn(28), TaskProgressColumn(), clock)
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bars:
        _bars.set(bars)
        try:
            yield bars
        finally:
            _bars.set(None)


@contextmanager
def step(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """A named piece of work: a bar on a terminal, one line elsewhere. Yields ``advance(amount)``."""
    if not (_enabled.get() and sys.stderr.isatty()):
        say(description)
        yield lambda amount: None
        return
    from rich.markup import escape

    with _display() as bars:
        task = bars.add_task(escape(description), total=total)
        yield lambda amount: bars.advance(task, amount)
        bars.update(task, total=1, completed=1)


def track(items: Iterable[T], description: str, total: float | None = None) -> Iterator[T]:
    """Iterate as one step, advancing by one for each item."""
    with step(description, total) as advance:
        for item in items:
            yield item
            advance(1)
