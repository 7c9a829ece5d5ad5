"""What the encoders read, and BLINK's layouts of it (Wu et al. 2020).

context    [CLS] left [Ms] mention [Me] right [SEP]
page       [CLS] title [ENT] description [SEP]
both       [CLS] left [Ms] mention [Me] right [SEP] title [ENT] description [SEP]
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tokenizers import Tokenizer

SCALE = 20.0  # turns the cosine of a context and a page into a logit
WINDOW = 160  # characters kept on each side of a mention
MAX_NAME = 24  # tokens of a mention or title
MAX_TOKEN = 12  # characters; no more text than this for each wanted token is tokenised
MARKERS = "[", "]", ":"  # [Ms], [Me] and [ENT] start as copies of these, which a pretrained model can read


class Context(NamedTuple):
    """A mention and the text around it."""

    left: str
    mention: str
    right: str

    @classmethod
    def around(cls, text: str, start: int, end: int) -> "Context":
        return cls(text[max(0, start - WINDOW) : start], text[start:end], text[end : end + WINDOW])


class Page(NamedTuple):
    """An entity as the encoders see it."""

    title: str
    description: str = ""


class Row(NamedTuple):
    """One input sequence."""

    ids: list[int]
    focus: tuple[int, int] = (0, 0)  # the tokens of the mention or title
    second: int = 0  # where the second segment starts, if there is one


def readable(text: str) -> str:
    """The text with each lone surrogate, which tokenizers refuse, as a question mark."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def pieces(tokenizer: Tokenizer, texts: Sequence[str]) -> list[list[int]]:
    """The token ids of each text, without special tokens."""
    encodings = tokenizer.encode_batch_fast([readable(text) for text in texts], add_special_tokens=False)
    return [encoding.ids for encoding in encodings]


@dataclass
class Layout:
    """Turns strings into rows. The markers' ids follow the vocabulary, so no text can contain one."""

    tokenizer: Tokenizer
    side: int = 16  # tokens on each side of a mention
    page: int = 40  # tokens of a title and description

    def __post_init__(self) -> None:
        self.first, self.last = self.tokenizer.encode("").ids
        size = self.tokenizer.get_vocab_size()
        self.markers = size, size + 1, size + 2

    def _heads(self, texts: Sequence[str], limit: int) -> list[list[int]]:
        return [ids[:limit] for ids in pieces(self.tokenizer, [text[: limit * MAX_TOKEN] for text in texts])]

    def contexts(self, contexts: Sequence[Context]) -> list[Row]:
        """A mention with no text around it needs no markers, and is laid out as a bare title is."""
        lefts = pieces(self.tokenizer, [context.left[-self.side * MAX_TOKEN :] for context in contexts])
        names = self._heads([context.mention for context in contexts], MAX_NAME)
        rights = self._heads([context.right for context in contexts], self.side)
        rows = []
        for left, name, right in zip(lefts, names, rights, strict=True):
            if left or right:
                left, right = [*left[-self.side :], self.markers[0]], [self.markers[1], *right]
            ids = [self.first, *left, *name, *right, self.last]
            rows.append(Row(ids, (1 + len(left), 1 + len(left) + len(name))))
        return rows

    def pages(self, pages: Sequence[Page]) -> list[Row]:
        titles = self._heads([page.title for page in pages], MAX_NAME)
        descriptions = self._heads([page.description for page in pages], self.page)
        rows = []
        for title, description in zip(titles, descriptions, strict=True):
            rest = [self.markers[2], *description][: max(0, self.page - len(title))] if description else []
            rows.append(Row([self.first, *title, *rest, self.last], (1, 1 + len(title))))
        return rows

    def pairs(self, contexts: Sequence[Context], pages: Sequence[Page]) -> list[Row]:
        return [
            Row(context.ids + page.ids[1:], context.focus, len(context.ids))
            for context, page in zip(self.contexts(contexts), self.pages(pages), strict=True)
        ]
