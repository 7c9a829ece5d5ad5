"""What only a real process shows: pipes, locales and workers."""

import json
import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "entlink"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def test_utf8_in_an_ascii_locale_without_the_libraries_of_other_formats(kb):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(
        [*COMMAND, "link", "São Paulo", "--kb", kb], capture_output=True, env=os.environ | locale
    )
    assert json.loads(done.stdout.decode())["mentions"][0]["text"] == "São Paulo"
    assert not {b"pyarrow", b"rdflib", b"duckdb"} & set(done.stderr.split())


def test_two_jobs_keep_the_order_and_exit_quietly_under_head(kb, tmp_path):
    (tmp_path / "in.txt").write_text("Land Rover\n" * 30_000)
    arguments = ["link", "-i", tmp_path / "in.txt", "--lines", "--kb", kb, "-j", "2"]
    with subprocess.Popen([*COMMAND, *arguments], **PIPES) as process:
        head = [json.loads(process.stdout.readline()) for _ in range(9000)]
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
    assert [(d["id"], d["mentions"][0]["entity"]) for d in head] == [(str(n), "P-3") for n in range(1, 9001)]


def test_a_dialogue_through_pipes(kb):
    with subprocess.Popen([*COMMAND, "link", "--lines", "--unbuffered", "--kb", kb], **PIPES) as process:
        for name in ("Land Rover", "Tata Motors"):
            process.stdin.write(f"{name}\n".encode())
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["mentions"][0]["name"] == name
