import json
import sys
import tempfile
from dataclasses import dataclass

import pytest

from entlink import cli


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def documents(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.split("\n") if line]

    @property
    def entities(self):
        return [[mention["entity"] for mention in document["mentions"]] for document in self.documents]


@pytest.fixture
def kb(catalogue_kb):
    return catalogue_kb


@pytest.fixture
def run(kb, tmp_path, monkeypatch, capsys):
    """Runs the command in this process, in an empty folder, on the small knowledge base."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ENTLINK_KB", str(kb))

    def run(*arguments, stdin=""):
        with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as file:
            file.write(stdin)
            file.seek(0)
            monkeypatch.setattr(sys, "stdin", file)
            return Outcome(cli.run(list(map(str, arguments))), *capsys.readouterr())

    return run
