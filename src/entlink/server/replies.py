"""The shapes of the JSON API's replies, for OpenAPI. The replies themselves come from ``entlink.results``."""

from pydantic import BaseModel, Field


class Error(BaseModel):
    error: str = Field(description="The cause and the cure.")


class Reference(BaseModel):
    entity: str = Field(description="The id.")
    name: str
    qid: str | None = Field(None, description="The Wikidata id, where known.")
    url: str | None = None


class Entity(Reference):
    description: str
    types: list[str]
    aliases: list[str]


class Entities(BaseModel):
    entities: list[Entity | None] = Field(description="In the order asked; null for an unknown id.")


class Candidate(Reference):
    score: float
    signals: dict[str, float] | None = Field(None, description="Each signal's share of the decision.")


class Senses(BaseModel):
    senses: list[Candidate] = Field(description="The commonest first, with its share of the name's uses.")


class Span(BaseModel):
    start: int = Field(description="In code points of the unchanged text.")
    end: int = Field(description="Exclusive.")
    text: str


class Mention(Span):
    entity: str | None = Field(description="The id; null for a given span that nothing fits.")
    name: str | None
    qid: str | None = None
    url: str | None = None
    score: float = Field(description="The probability that the best candidate is right.")
    candidates: list[Candidate] | None = Field(None, description="With explain: the best first.")


class Document(BaseModel):
    text: str
    mentions: list[Mention]


class Documents(BaseModel):
    documents: list[Document]


class Concept(BaseModel):
    name: str
    score: float


class Term(Span):
    role: str = Field(description="instance, attribute, verb or adjective.")
    concepts: list[Concept]


class Conceptualization(BaseModel):
    text: str
    terms: list[Term]
    concepts: list[Concept] = Field(description="Of the text as a whole.")


class Conceptualizations(BaseModel):
    documents: list[Conceptualization]


class Related(Reference):
    score: float
    source: Mention = Field(description="The mention that led to it.")


class Expansion(BaseModel):
    text: str
    related: list[Related]


class Expansions(BaseModel):
    documents: list[Expansion]


class Score(BaseModel):
    score: float = Field(description="From 0 to 1.")


class Scores(BaseModel):
    scores: list[float | None] = Field(description="In the order asked; null where an id is unknown.")


class Health(BaseModel):
    status: str


class Method(BaseModel):
    name: str
    description: str
    min_score: float = Field(description="Its default threshold.")


class Info(BaseModel):
    version: str
    entities: int
    languages: list[str]
    mentions: str = Field(description="The default: names or all.")
    credit: str | None
    methods: list[Method] = Field(description="The default first.")
    limits: dict[str, int] = Field(description="Past one of these, the reply is 413.")
    examples: dict[str, str] = Field(description="Texts that this knowledge base can link, by their topic.")
