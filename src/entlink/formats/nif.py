"""The NLP Interchange Format, in Turtle, as GERBIL and ELEVANT use it."""

import logging
import math
import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote

from entlink import progress
from entlink.errors import InputError
from entlink.formats.documents import Fields, check_span, gold_mention, misreading
from entlink.formats.identifiers import ABSOLUTE, UNKNOWN, address_of, entity_of

NIF = "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#"
ITS = "http://www.w3.org/2005/11/its/rdf#"
PREFIXES = f"""@prefix nif: <{NIF}> .
@prefix itsrdf: <{ITS}> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_NOT_MENTIONS = {NIF + kind for kind in ("Context", "Sentence", "Paragraph", "Section", "Title", "Word")}
_OWN = "urn:entlink:document:"
_NOT_IN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\\x7f-\x9f\ud800-\udfff]')
_ESCAPES = {code: f"\\u{code:04X}" for code in range(32)} | {10: "\\n", 13: "\\r", 34: '\\"', 92: "\\\\"}

logging.getLogger("rdflib").addHandler(logging.NullHandler())  # or its remarks on odd addresses reach stderr


def parse(turtle: str | bytes, source: str = "The NIF") -> list[Fields]:
    """A document for each node with a text, in the file's order. Its ``id`` is that node's address."""
    from entlink.formats.turtle import nodes as read_nodes

    nodes = read_nodes(turtle, source)
    documents: dict[str, Fields] = {
        address: {"id": address, "text": node[NIF + "isString"][0], "mentions": []}
        for address, node in nodes.items()
        if node[NIF + "isString"]
    }
    if not documents:
        raise InputError(f"{source} holds no document. Give each context its text in nif:isString.")
    slips: list[str] = []
    for address, node in nodes.items():
        contexts = node[NIF + "referenceContext"]
        structural = address in documents or _NOT_MENTIONS.intersection(node[_TYPE])
        if not contexts or (structural and not node[ITS + "taIdentRef"]):
            continue
        try:
            if contexts[0] not in documents:
                raise InputError(
                    f"its context {_iri(contexts[0][:200])} has no text. Give it a nif:isString."
                )
            document = documents[contexts[0]]
            document["mentions"].append(_mention(node, document["text"], slips))
        except InputError as error:
            raise InputError(f"{source}, node {_iri(address[:200])}: {error}") from None
    if slips:
        more = f", and {len(slips) - 1} more differ" if slips[1:] else ""
        progress.say(f"{source}: {slips[0]}{more}. The offsets are used as written.")
    for document in documents.values():
        document["mentions"].sort(key=lambda mention: (mention["start"], mention["end"]))
    return list(documents.values())


def _mention(node: Mapping[str, list[str]], text: str, slips: list[str]) -> Fields:
    try:
        start, end = int(node[NIF + "beginIndex"][0]), int(node[NIF + "endIndex"][0])
    except (IndexError, ValueError):
        raise InputError("it has no span. Give it a whole nif:beginIndex and nif:endIndex.") from None
    check_span(text, start, end)
    for anchor in node[NIF + "anchorOf"][:1]:  # published corpora have such slips, and are scored with them
        if complaint := misreading(text, start, end, anchor):
            slips.append(complaint)
    if "entlink" in node[ITS + "taSource"]:
        entities = node[ITS + "taIdent"]
    else:
        entities = list(dict.fromkeys(filter(None, map(entity_of, node[ITS + "taIdentRef"]))))
    mention = gold_mention(start, end, entities)
    try:
        if math.isfinite(score := float(node[ITS + "taConfidence"][0])):
            mention["score"] = score
    except (IndexError, ValueError):
        pass  # a confidence is optional
    return mention


def dumps(documents: Iterable[Fields]) -> str:
    """A whole Turtle file of these documents."""
    return PREFIXES + "".join(statements(document, number) for number, document in enumerate(documents, 1))


def statements(document: Fields, number: int) -> str:
    """One document, without the prefixes. An ``id`` that is an address names its context; else ``number``."""
    text, name = document["text"], str(document.get("id", ""))
    if not ABSOLUTE.match(name):
        name = f"{_OWN}{number}{':' if name else ''}{quote(name[:200], safe='')}#char=0,{len(text)}"
    context, base = _iri(name), name.partition("#")[0]
    if "#" in name and not name.partition("#")[2].startswith(("char=0,", "offset_0_")):
        base = name.replace("#", "%23")  # documents may differ in their fragments alone
    parts = [
        f"\n{context} a nif:RFC5147String, nif:String, nif:Context ;\n"
        f"    {_span(0, len(text))} ;\n    nif:isString {_literal(text)} .\n"
    ]
    for mention in document["mentions"]:
        start, end = mention["start"], mention["end"]
        node = _iri(f"{base}#char={start},{end}")
        if node == context:  # the mention is the whole text
            node = _iri(f"{base}#phrase={start},{end}")
        parts.append(
            f"\n{node} a nif:RFC5147String, nif:String, nif:Phrase ;\n    nif:referenceContext {context} ;\n"
            f"    {_span(start, end)} ;\n    nif:anchorOf {_literal(text[start:end])} ;\n"
            f"    {_link(mention, text[start:end])} .\n"
        )
    return "".join(parts)


def _link(mention: Fields, anchor: str) -> str:
    entity = mention.get("entity")
    if entity is None:
        return f"itsrdf:taIdentRef <{UNKNOWN}{quote(anchor[:200].replace(' ', '_'), safe='')}>"
    address = address_of(entity, mention.get("url"))
    parts = [f"itsrdf:taIdentRef {_iri(address)}"]
    if entity_of(address) != entity:
        parts.append(f'itsrdf:taSource "entlink" ; itsrdf:taIdent {_literal(entity)}')
    if mention.get("score") is not None:
        parts.append(f'itsrdf:taConfidence "{float(mention["score"])}"^^xsd:double')
    return " ;\n    ".join(parts)


def _span(start: int, end: int) -> str:
    return f'nif:beginIndex "{start}"^^xsd:nonNegativeInteger ; nif:endIndex "{end}"^^xsd:nonNegativeInteger'


def _literal(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'


def _iri(address: str) -> str:
    return f"<{_NOT_IN_IRI.sub(lambda match: quote(match[0], errors='replace'), address)}>"
