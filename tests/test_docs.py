"""The examples in the README and the manual run as written, page by page, in an empty folder.

A block whose fence has ``title="NAME"`` is saved as that file. An example is left out if it needs a
download, a server or a trained model, or a file that its page has not made.
"""

import doctest
import io
import re
import shlex
import socket
from pathlib import Path

import pytest

from entlink import EntlinkError, cli

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r'^```(\w+)(?: title="(.+)")?\n((?s:.*?))^```', re.MULTILINE)
OUTSIDE = re.compile(
    r"\wwiki\b|https?://|tcp://|serve|--cluster|cluster=|en_core_web|entlink\.neural|requests|httpx"
    r"|\b(?:accurate|blink|sil|static)\b|train[ _](?!ranker)"
)
ABSENT = re.compile(r"There is no file|does not exist|No such file")


def commands(block):
    """The arguments of each entlink command that needs no shell."""
    for line in block.replace("\\\n", " ").splitlines():
        for part in line.removeprefix("$ ").split("&&"):
            if part.strip().startswith("entlink ") and not OUTSIDE.search(part):
                words = shlex.split(part, comments=True)
                if not {"|", "<", ">", "&"}.intersection(words):
                    yield words[1:]


def run_shell(block, capsys):
    """How many commands ran."""
    count = 0
    for arguments in commands(block):
        status, (out, err) = cli.run(arguments), capsys.readouterr()
        assert (status == 0 and (out or err)) or ABSENT.search(err), f"{arguments}: {err}"
        count += status == 0
    return count


def run_python(language, block, names):
    """Whether the block ran. After one that did not, later ones may lack its names."""
    if OUTSIDE.search(block):
        return False
    try:
        if language == "python":
            exec(block, names)
        else:
            test = doctest.DocTestParser().get_doctest(block, names, "example", None, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
            report = io.StringIO()
            assert not runner.run(test, out=report.write, clear_globs=False).failed, report.getvalue()
            names.update(test.globs)
    except (EntlinkError, FileNotFoundError) as error:
        if not ABSENT.search(str(error)):
            raise
        return False
    return True


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_examples(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("An example used the network."))
    names, ran, whole = {"__name__": "example"}, 0, True
    for language, title, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(block, encoding="utf-8")
        elif language in ("sh", "bash", "console"):
            ran += run_shell(block, capsys)
        elif language in ("python", "pycon"):
            try:
                done = run_python(language, block, names)
            except NameError:
                if whole:
                    raise
                done = False
            ran, whole = ran + done, whole and done
    if page.name in ("README.md", "python.md", "command.md"):
        assert ran >= 2
    elif not ran:
        pytest.skip("no example that runs alone")


def test_links_between_pages_hold():
    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
        for name, anchor in re.findall(r"\]\((?!\w+:)([\w./-]*)(?:#([^)]+))?\)", prose):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert not broken


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
