"""The fields of the JSON API's requests. Every protocol also takes ``LinkOptions``."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from entlink.server.settings import MAX_K

Probability = Annotated[float, Field(ge=0, le=1)]
Spans = Annotated[list[tuple[int, int]], Field(fail_fast=True)]
Strings = Annotated[list[str], Field(fail_fast=True)]


class LinkOptions(BaseModel):
    method: str | None = Field(None, description="One of the methods that /api/info lists.")
    lang: str | None = Field(None, description="Also match this language's names. Chinese needs no option.")
    min_score: Probability | None = Field(None, description="By default, the method's own threshold.")
    mentions: Literal["names", "all"] | None = Field(None, description="Proper names, or common terms too.")

    def options(self) -> dict[str, Any]:
        """Those that are set, for the linker."""
        return {name: value for name in _OPTIONS if (value := getattr(self, name)) is not None}


_OPTIONS = tuple(LinkOptions.model_fields)


class Fields(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt option must not pass unnoticed


class Text(Fields):
    text: str = Field(examples=["Jordan scored 63 points against the Celtics."])


class Texts(Fields):
    texts: Strings


class Explained(LinkOptions):
    explain: bool | Literal["candidates"] = Field(False, description="Add candidates and signals' shares.")


class Link(Explained, Text):
    spans: Spans | None = Field(None, description="Link exactly these: [start, end] in code points.")


class LinkBatch(Explained, Texts):
    spans: list[Spans] | None = Field(None, description="One list of [start, end] for each text.")


class Similarity(Fields):
    similarity: str | None = Field(
        None, description="How entities are compared. By default, the best at hand."
    )


class ExpandOptions(LinkOptions, Similarity):
    k: int = Field(10, ge=1, le=MAX_K, description="Related entities for each text.")
    context: bool = Field(True, description="Let the rest of the text choose among related entities.")


class Expand(ExpandOptions, Text):
    pass


class ExpandBatch(ExpandOptions, Texts):
    pass


class Id(Fields):
    id: str = Field(description="An id, a redirect or a Wikidata id.")


class Ids(Fields):
    ids: Strings


class Name(Fields):
    name: str


class Pair(Similarity):
    a: str
    b: str


class Pairs(Similarity):
    pairs: list[tuple[str, str]] = Field(fail_fast=True)
