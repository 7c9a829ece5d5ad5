"""Word vectors in and out of files."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from entlink import InputError
from entlink.formats.word2vec import read_vectors, write_vectors

WORDS = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=8)
NUMBERS = st.floats(-1e6, 1e6, width=32, allow_subnormal=False)


@settings(max_examples=40)
@given(
    st.lists(st.tuples(WORDS, st.lists(NUMBERS, min_size=3, max_size=3)), min_size=1, max_size=5),
    st.sampled_from(["v.vec", "v.bin", "v.txt.gz", "v.BIN.gz"]),
)
def test_what_is_written_is_read(tmp_path_factory, rows, name):
    words, vectors = [word for word, _ in rows], np.array([vector for _, vector in rows], np.float32)
    write_vectors(path := tmp_path_factory.mktemp("vectors") / name, words, vectors)
    found, numbers = read_vectors(path)
    assert found == words
    np.testing.assert_allclose(numbers, vectors, rtol=1e-5)


@pytest.mark.parametrize(
    "content",
    [
        "2 2\nété 1 2\nnew york -3 4.5\n",
        "\ufeff2 2\r\nété 1 2 \r\n\r\nnew york -3 4.5 ",
        "été\t1\t2\nnew york\t-3e0\t4.5\n",
    ],
)
def test_text_as_tools_and_editors_save_it(tmp_path, content):
    (path := tmp_path / "v.txt").write_bytes(content.encode())
    words, vectors = read_vectors(path)
    assert (words, vectors.tolist()) == (["été", "new york"], [[1, 2], [-3, 4.5]])
    assert read_vectors(path, limit=1)[0] == ["été"]


def test_binary_without_line_ends_and_with_a_cut_character(tmp_path):
    one = np.ones(2, "<f4").tobytes()
    (path := tmp_path / "v.bin").write_bytes(b"2 2\na " + one + b"b\xc3 " + one)
    assert read_vectors(path)[0] == ["a", "b\ufffd"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.vec", b"", "holds no word vectors"),
        ("v.vec", b"3 2\na 1 2\n", "ends after 1 words"),
        ("v.vec", b"1 2\na 1 2\n2 2\nb 1 2\n", "line 3, is not a word and 2 numbers"),
        ("v.vec", b"2 2\na 1 2\n7 1\n", "line 3, is not a word and 2 numbers"),
        ("v.vec", b"a 1 2\nb 0.1 0.2 0.3\n", "line 2, has more than 2 numbers"),
        ("v.vec", b"a 1,5 2,5\n", "a dot for decimals"),
        ("v.vec", b"a,1.5,2.5\n", "spaces between them"),
        ("v.vec", b"a 1 nan\n", "not finite in the vector of 'a'"),
        ("v.vec", b"a 1 1e99\n", "not finite"),
        ("v.bin", b"2 2\na 12345678\nb 1234", "ends after 1 words"),
        ("v.bin", b"\xba\x16O/\x0c\x00\x00\x00", "fastText"),
        ("v.bin", b"2 2\na 0.125 0.25\nb 0.375 0.5\n", "holds text"),
        ("v.w2v", b"1 2\na \xff\xfe\x80\x81\xff\xfe\x80\x81", "End the name of a binary file in .bin"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, name, content, message):
    (path := tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_vectors(path)
