"""Turtle as plain strings in the file's order, through rdflib's parser, at a cost linear in the file."""

import re
from collections import defaultdict
from collections.abc import MutableSequence
from typing import Any

from rdflib import Graph, Literal
from rdflib.plugins.parsers.notation3 import RDFSink, SinkParser

from entlink.errors import InputError

MAX_ADDRESS = 4000  # characters
Properties = defaultdict[str, list[str]]

_STRINGS = {q: re.compile(rf"((?:[^{q}\\\r\n]++|\\.)*+){q}") for q in "\"'"}
_STRINGS |= {3 * q: re.compile(rf"((?:[^{q}\\]++|\\.|{q}(?!{q}{q}(?!{q})))*+){3 * q}") for q in "\"'"}
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|(.))")
_ESCAPED = dict(zip("tbnrf\"'\\", "\t\b\n\r\f\"'\\", strict=True))
_LONG_ADDRESS = re.compile(rf"<[^>]{{{MAX_ADDRESS}}}")
_TOO_LONG = f"has an address of over {MAX_ADDRESS:,} characters. Shorten it."


class _Collector(RDFSink):
    def __init__(self) -> None:
        super().__init__(Graph())
        self.nodes: dict[str, Properties] = defaultdict(lambda: defaultdict(list))

    def newSymbol(self, *args: str) -> Any:
        if len(args[0]) > MAX_ADDRESS:  # a prefix is copied at each use
            raise InputError(_TOO_LONG)
        return super().newSymbol(*args)

    def newLiteral(self, s: str, dt: Any, lang: Any) -> Literal:
        return Literal(s)  # without its type, under which 1e999999999 would be written out in full

    def makeStatement(self, quadruple: Any, why: Any = None) -> None:
        predicate, subject, value = (str(self.normalise(None, term)) for term in quadruple[1:])
        (subject + value).encode()  # Turtle's escapes can spell half a character
        self.nodes[subject][predicate].append(value)


class _Parser(SinkParser):
    """rdflib's own strings and relative addresses take time with the square of their length."""

    def strconst(self, argstr: str, i: int, delim: str) -> tuple[int, str]:
        string = _STRINGS[delim].match(argstr, i)
        if string is None:
            self.BadSyntax(argstr, i, "a string does not end")
        try:
            text = _ESCAPE.sub(lambda m: _ESCAPED[m[3]] if m[3] else chr(int(m[1] or m[2], 16)), string[1])
        except (KeyError, ValueError, OverflowError):
            self.BadSyntax(argstr, i, "a string has a bad escape")
        self.lines += string[1].count("\n")
        return string.end(), text.encode("utf-16", "surrogatepass").decode("utf-16")  # Java escapes pairs

    def uri_ref2(self, argstr: str, i: int, res: MutableSequence[Any]) -> int:
        start = self.skipSpace(argstr, i)
        if start >= 0 and _LONG_ADDRESS.match(argstr, start):
            raise InputError(_TOO_LONG)
        return super().uri_ref2(argstr, start, res) if start >= 0 else -1


def nodes(turtle: str | bytes, source: str) -> dict[str, Properties]:
    """Each subject's properties as text, in order of appearance, which a graph would not keep."""
    collector = _Collector()
    try:
        text = turtle.decode("utf-8-sig") if isinstance(turtle, bytes) else turtle.removeprefix("\ufeff")
        lines = text if "\n" in text else text.replace("\r", "\n")  # rdflib ends no line at a lone CR
        _Parser(collector, baseURI="http://localhost/", turtle=True).loadBuf(lines)
    except InputError as error:
        raise InputError(f"{source} {error}") from None
    except UnicodeError:
        raise InputError(f"{source} is not UTF-8 text. Save it as UTF-8.") from None
    except Exception as error:  # the parser fails with many types, from AssertionError to RecursionError
        line = f", line {error.lines + 1}," if hasattr(error, "lines") else ""
        reason = " ".join(str(getattr(error, "_why", "it is cut off or malformed")).split())[:100]
        raise InputError(f"{source}{line} is not valid Turtle ({reason}). Write NIF as Turtle.") from None
    return collector.nodes
