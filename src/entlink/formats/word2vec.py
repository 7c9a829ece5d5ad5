"""Word vectors in word2vec's formats: text (also fastText's .vec, and GloVe's with no header) and .bin."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np

from entlink.errors import InputError
from entlink.files import AnyPath, open_bytes, open_text, plain_name
from entlink.formats.writing import opened

MAX_SIZE = 4096  # numbers in a vector
MAX_WORD = 1000  # bytes

_UNDECODED = re.compile("[\udc80-\udcff]")
_LAYOUT = "Each line must be a word and its numbers, with spaces between them and a dot for decimals."


def _is_binary(path: AnyPath) -> bool:
    return plain_name(path).endswith(".bin")


def _header(fields: Sequence[str | bytes]) -> tuple[int, int] | None:
    """The numbers of words and of dimensions, if that is what a first line holds."""
    if len(fields) == 2 and all(field.isascii() and field.isdigit() and len(field) < 19 for field in fields):
        return int(fields[0]), int(fields[1])
    return None


def _cut_off(path: AnyPath, found: int, promised: int) -> InputError:
    return InputError(
        f"{path} ends after {found:,} words, and its first line promises {promised:,}. "
        "Download or copy it again, or correct that line."
    )


def _lines(path: AnyPath) -> Iterator[tuple[int, str]]:
    with open_text(path, "surrogateescape") as file:
        for number, line in enumerate(file, 1):
            if not line.isascii() and _UNDECODED.search(line):
                raise InputError(
                    f"{path}, line {number}, is not UTF-8 text. "
                    "End the name of a binary file in .bin, or save a text file as UTF-8."
                )
            if not line.isspace():
                yield number, line


def _text_rows(path: AnyPath) -> Iterator[tuple[str, np.ndarray]]:
    lines = _lines(path)
    opening = list(islice(lines, 1))
    fields = opening[0][1].split() if opening else []
    header = _header(fields)
    promised, size = header or (0, len(fields) - 1)
    found = 0
    for number, line in lines if header else chain(opening, lines):
        fields = line.split()
        words = len(fields) - size  # none where the word is itself a kind of space
        try:
            vector = np.array(fields[max(words, 0) :], np.float32)
        except ValueError:
            vector = np.zeros(0, np.float32)
        if not 0 < len(vector) == size or (words == 0 and not line[0].isspace()):
            raise InputError(f"{path}, line {number}, is not a word and {max(size, 1)} numbers. {_LAYOUT}")
        if words > 1 and "." in fields[words - 1] and fields[words - 1][-1].isdigit():
            raise InputError(f"{path}, line {number}, has more than {size} numbers. {_LAYOUT}")
        found += 1
        yield " ".join(fields[:words]), vector
    if found < promised:
        raise _cut_off(path, found, promised)


def _binary_rows(path: AnyPath) -> Iterator[tuple[str, np.ndarray]]:
    with open_bytes(path) as file:
        promised, size = _header(file.readline(40).split()) or (0, 0)
        if not 0 < size <= MAX_SIZE:
            raise InputError(f"{path} is not in word2vec's binary format. Of a fastText model, use the .vec.")
        for found in range(promised):
            word = b"".join(islice(iter(lambda: file.read(1).strip(b" "), b""), MAX_WORD))
            data = file.read(4 * size)
            if len(data) < 4 * size:
                raise _cut_off(path, found, promised)
            if found == 0 and b"." in data and not data.strip(b"0123456789+-.eE "):
                raise InputError(f"{path} holds text. End its name in .vec or .txt instead of .bin.")
            # word2vec cuts a long word short, even inside a character.
            yield word.decode(errors="replace").strip(), np.frombuffer(data, "<f4")


def read_vectors(path: AnyPath, limit: int | None = None) -> tuple[list[str], np.ndarray]:
    """The first ``limit`` words of a file, compressed or not, and their vectors as rows."""
    with np.errstate(over="ignore"):
        rows = list(islice(_binary_rows(path) if _is_binary(path) else _text_rows(path), limit))
    if not rows:
        raise InputError(f"{path} holds no word vectors. {_LAYOUT}")
    if len(rows[0][1]) > MAX_SIZE:
        raise InputError(f"{path} has vectors of {len(rows[0][1]):,} numbers. The limit is {MAX_SIZE:,}.")
    words, vectors = [word for word, _ in rows], np.array([vector for _, vector in rows])
    if not (finite := np.isfinite(vectors).all(1)).all():
        word = words[finite.argmin()]
        raise InputError(f"{path} has a number that is not finite in the vector of {word!r}. Correct it.")
    return words, vectors


def write_vectors(path: AnyPath, words: Sequence[str], vectors: np.ndarray) -> None:
    """Write the format, and the compression, that the file's name promises. A space in a word becomes _."""
    with opened(os.fspath(path)) as file:
        file.write(b"%d %d\n" % vectors.shape)
        binary, numbers = _is_binary(path), b" ".join([b"%.6g"] * vectors.shape[1])
        for word, vector in zip(words, vectors, strict=True):
            data = vector.astype("<f4").tobytes() if binary else numbers % tuple(vector.tolist())
            file.write(b"%s %s\n" % ("_".join(word.split()).encode(errors="replace"), data))
