"""What the person who starts a server decides, and the limits that follow."""

from collections.abc import Sequence
from dataclasses import dataclass

MAX_EXPLAINED = 50_000  # characters in a request for candidates, whose reply is a thousand times as large
MAX_SPANS = 10_000  # given spans in a request
MAX_K = 100  # related entities for a text, or candidates for a name


@dataclass(frozen=True)
class Settings:
    """``hosts`` are the server's names besides localhost, and ``origins`` the web sites that may call it.

    Either may hold ``*``. ``neural`` also offers the methods that load, and may download, a neural model.
    """

    hosts: Sequence[str] = ()
    origins: Sequence[str] = ()
    max_body: int = 5_000_000  # bytes
    max_batch: int = 1000  # texts, ids, pairs or queries
    neural: bool = False
