"""The figures of one evaluation."""

from dataclasses import asdict, dataclass
from typing import Any

NOT_FOUND = "not found"
NO_CANDIDATE = "no right candidate"
WRONG_CHOICE = "wrong choice"
FALSE_LINK = "false link"
CAUSES = (NOT_FOUND, NO_CANDIDATE, WRONG_CHOICE, FALSE_LINK)


@dataclass(frozen=True, slots=True)
class Mistake:
    """One error, with its span in brackets in ``context``."""

    cause: str
    document: str
    start: int
    end: int
    context: str
    expected: str | None
    predicted: str | None
    score: float | None


@dataclass(frozen=True, slots=True)
class Report:
    """Shares lie between 0 and 1, and are None where there is nothing to measure them on."""

    documents: int
    mentions: int
    in_kb: int
    """Gold mentions whose entity the knowledge base holds. Accuracy and recall are shares of these."""
    accuracy: float | None
    """Right answers, with the gold spans given and a forced choice."""
    candidate_recall: float | None
    """Given spans that have the right entity among their candidates."""
    unknown_rate: float | None
    """Given spans outside the knowledge base that are called unknown, at the linker's threshold."""
    precision: float | None
    recall: float | None
    f1: float | None
    """End to end, micro-averaged, with exact spans and entities."""
    calibration_error: float | None
    """Expected calibration error of the scores of the links made end to end."""
    given_calibration_error: float | None
    """The same for the forced choices, over all gold spans."""
    errors: dict[str, int]
    """End-to-end errors by cause. A wrong link at a gold span counts once, and not as a false link too."""
    examples: tuple[Mistake, ...]

    def to_dict(self) -> dict[str, Any]:
        """The report, ready for JSON."""
        return {**asdict(self), "examples": [asdict(mistake) for mistake in self.examples]}
