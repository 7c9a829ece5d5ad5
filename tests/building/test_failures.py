"""A build that is refused, killed or out of disk harms nothing, and a rerun gives the same knowledge base."""

import multiprocessing
import os
import shutil
import signal
import sys
from itertools import count

import pytest
from filelock import FileLock

import entlink
from entlink import progress
from entlink.building import builder, names, profiles, staging
from entlink.building.workspace import database, memory_bytes
from entlink.errors import InputError, KnowledgeBaseError
from entlink.kb import writing
from entlink.sources import archive

forks = pytest.mark.skipif(sys.platform != "linux", reason="forks a process to kill it or limit its files")


def contents(folder):
    return {
        path.name: path.read_bytes() for path in folder.iterdir() if path.is_file() and path.name != ".lock"
    }


def in_child(work):
    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(300)
    return child.exitcode


@pytest.fixture(scope="module")
def rebuild(wiki_dump):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(archive, "SHARD_BYTES", 2500)  # four shards of pages
        yield lambda folder, jobs=1: entlink.build(wiki_dump, folder, jobs=jobs, models=False)


@pytest.fixture(scope="module")
def expected(rebuild, tmp_path_factory):
    return contents(rebuild(tmp_path_factory.mktemp("expected")).path)


@pytest.fixture
def earlier(catalogue_kb, tmp_path):
    return shutil.copytree(catalogue_kb, tmp_path / "kb")


@forks
@pytest.mark.parametrize(
    ("module", "function", "call", "read"),
    [
        (staging, "write_staged", 7, 3),
        (builder, "gather_aliases", 1, 6),
        (names, "make_index", 1, 6),
        (profiles, "top_of_rows", 1, 6),
        (writing, "_move", 10, 6),  # with some of the new parts beside the old ones
    ],
)
def test_a_killed_build_resumes(rebuild, expected, earlier, capsys, module, function, call, read):
    def killed():
        original, calls = getattr(module, function), count(1)

        def dying(*arguments):
            return os.kill(os.getpid(), signal.SIGKILL) if next(calls) == call else original(*arguments)

        setattr(module, function, dying)
        rebuild(earlier)

    before = contents(earlier)
    assert in_child(killed) == -signal.SIGKILL
    assert before.items() <= contents(earlier).items()
    assert entlink.open_kb(earlier)["007"].name == "Jaguar Cars"
    with progress.reporting():
        rebuild(earlier)
    assert f"Resuming: {read} of 6 shards" in capsys.readouterr().err
    assert contents(earlier) == expected
    assert not (earlier / writing.WORK).exists()


@forks
@pytest.mark.parametrize("room", [500, 6000, 100_000])  # bytes a file, which run out ever later
def test_a_full_disk_keeps_the_earlier_knowledge_base(rebuild, expected, earlier, room):
    def starved():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        with pytest.raises(KnowledgeBaseError, match=r"Cannot write .*free space"):
            rebuild(earlier)

    before = contents(earlier)
    assert in_child(starved) == 0
    assert contents(earlier) == before
    assert not (earlier / writing.WORK).exists()


def test_a_large_build_keeps_its_sound_shards(rebuild, expected, tmp_path, monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr(builder, "SMALL", 0)
        patch.setattr(
            builder, "gather_aliases", lambda build, _: build.db.execute("SET memory_limit = '1KB'")
        )
        with pytest.raises(KnowledgeBaseError, match="larger --memory"):
            rebuild(tmp_path / "kb")
    assert not (tmp_path / "kb").exists()
    next(tmp_path.rglob("prose-*.parquet")).write_bytes(b"")
    with progress.reporting():
        assert contents(rebuild(tmp_path / "kb").path) == expected
    assert "Resuming: 5 of 6" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["kb"]


def test_threads_and_odd_folder_names_change_nothing(rebuild, expected, tmp_path):
    assert contents(rebuild(tmp_path / "key=1" / "it's [é] *", jobs=2).path) == expected


def test_grouping_spills_beyond_the_memory(tmp_path):
    (tmp_path / "scratch").mkdir()
    with database(tmp_path, 250_000_000, 8) as db:
        db.execute("CREATE TABLE wide AS SELECT repeat('x', 100_000) || i FROM range(3000) t(i)")
        assert any((tmp_path / "scratch" / "spill").iterdir())


def test_sizes_of_memory():
    assert list(map(memory_bytes, ["8GB", "1.5g", "512 MiB"])) == [8 * 10**9, 15 * 10**8, 512 << 20]
    for size in ("8", "lots", "10MB", "-1GB"):
        with pytest.raises(InputError, match="such as 8GB"):
            memory_bytes(size)


def test_an_output_that_is_no_knowledge_base_is_refused(catalogue_file, tmp_path):
    source = shutil.copy(catalogue_file, tmp_path / "own.jsonl")
    for out in (tmp_path, source):
        with pytest.raises(InputError, match="is not a knowledge base"):
            entlink.build(source, out)
    assert contents(tmp_path) == {"own.jsonl": catalogue_file.read_bytes()}


def test_a_cut_off_dump_fails_before_anything_is_written(wiki_dump, earlier, tmp_path):
    before, whole = contents(earlier), next(wiki_dump.glob("*.xml")).read_bytes()
    (tmp_path / "pages.xml").write_bytes(whole[:-500])
    with pytest.raises(InputError, match="cut off"):
        entlink.build(tmp_path / "pages.xml", earlier)
    assert contents(earlier) == before


def test_a_second_build_of_one_destination_is_refused(rebuild, earlier):
    (earlier / writing.WORK / "scratch").mkdir(parents=True)
    with FileLock(earlier / writing.WORK / "lock"), pytest.raises(KnowledgeBaseError, match="Another build"):
        rebuild(earlier)
    assert (earlier / writing.WORK / "scratch").exists()


def test_a_rebuild_keeps_other_files_lasting_parts_and_open_readers(rebuild, earlier):
    (earlier / "notes.part").write_text("mine", encoding="utf-8")
    for name, lasting in (("encoder", True), ("numbered", False)):
        with writing.write_part(earlier, name) as out:
            out.settings["lasting"] = lasting
    reader, kb = entlink.open_kb(earlier), rebuild(earlier)
    assert (kb.has("encoder"), kb.has("numbered"), (earlier / "notes.part").exists()) == (True, False, True)
    assert ("007" in reader, "007" in kb) == (True, False)
