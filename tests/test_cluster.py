"""A real Dask scheduler and two worker processes on loopback give the local results, even if one dies."""

import json
import logging
import multiprocessing
import os
import shutil
import socket

import numpy as np
import pytest
from scipy import sparse

import entlink
from entlink import parallel
from entlink.building import staging
from entlink.cli import run
from entlink.errors import InputError
from entlink.formats import streaming
from entlink.kb.store import MANIFEST
from entlink.models import elda
from entlink.parallel import Workers, workers

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    import dask

    method = "forkserver" if os.name == "posix" else "spawn"
    if method == "forkserver":  # each worker, and each one's replacement, then starts with its imports done
        from multiprocessing import forkserver

        multiprocessing.set_forkserver_preload(["distributed", "entlink.building.builder", "entlink.linker"])
        forkserver.ensure_running()
    with (
        dask.config.set({"distributed.worker.multiprocessing-method": method}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            silence_logs=logging.CRITICAL,
        ) as running,
    ):
        yield running.scheduler_address


@pytest.fixture(params=[False, True], ids=["whole", "killed"])
def address(request, cluster, tmp_path, monkeypatch):
    """The scheduler's. When "killed", a worker dies after doing a map's second item, before it can answer."""
    marker, plain, driver = str(tmp_path / "died"), Workers.map, os.getpid()

    def dying(self, function, items):
        def call(numbered):
            result = function(numbered[1])
            if numbered[0] == 1 and os.getpid() != driver and not os.path.exists(marker):  # noqa: PTH110
                os.mkdir(marker)  # noqa: PTH102
                os.kill(os.getpid(), 9)
            return result

        return plain(self, call, enumerate(items))

    if request.param:
        monkeypatch.setattr(Workers, "map", dying)
    yield cluster
    assert (tmp_path / "died").exists() == request.param


def test_the_knowledge_base_is_the_same(address, wiki_dump, wiki_kb, tmp_path):
    entlink.build(wiki_dump, tmp_path / "kb", cluster=address)
    assert (tmp_path / "kb" / MANIFEST).read_bytes() == (wiki_kb / MANIFEST).read_bytes()  # it has checksums


def test_the_topics_are_the_same(address, monkeypatch):
    monkeypatch.setattr(elda, "SHARD_SIZE", 300)
    words, entities = (sparse.csr_array(np.random.default_rng(0).poisson(0.5, (60, n))) for n in (40, 10))
    local = elda.ELDA(3).fit(words, entities, passes=3)
    with workers(cluster=address) as pool:
        remote = elda.ELDA(3).fit(words, entities, passes=3, workers=pool)
    assert remote.bounds == pytest.approx(local.bounds)
    np.testing.assert_allclose(remote.entities.counts.toarray(), local.entities.counts.toarray(), atol=1e-4)


def test_the_links_are_the_same(address, wiki_kb, tmp_path, monkeypatch):
    monkeypatch.setattr(streaming, "BATCH_CHARACTERS", 500)
    texts = [f"Jordan scored {points} points against the Boston Celtics." for points in range(30)]
    (source := tmp_path / "in.txt").write_text("\n".join(texts), encoding="utf-8")
    command = ["-q", "link", "--kb", str(wiki_kb), "--lines", "-i", str(source), "-o"]
    assert run([*command, str(tmp_path / "local.jsonl")]) == 0
    assert run([*command, str(tmp_path / "remote.jsonl"), "--cluster", address]) == 0
    local, remote = ((tmp_path / f"{name}.jsonl").read_bytes().splitlines() for name in ("local", "remote"))
    assert remote == local
    assert json.loads(remote[-1])["mentions"][-1]["entity"] == "Boston Celtics"


def test_results_are_aligned(cluster):
    with workers(cluster=cluster) as pool:
        results = list(pool.map(lambda size: (np.ones(size, np.int8), np.ones(size)), range(1, 9)))
    assert [floats.ctypes.data % 8 for _, floats in results] == [0] * 8


def test_storage_that_is_not_shared_is_named(catalogue_file, tmp_path, monkeypatch):
    stage = staging._stage
    monkeypatch.setattr(
        staging, "_stage", lambda folder, job: stage(shutil.copytree(folder, tmp_path / "b"), job)
    )
    with pytest.raises(InputError, match="storage that every worker mounts"):
        entlink.build(catalogue_file, tmp_path / "kb")


def test_an_address_without_a_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(parallel, "CLUSTER_WAIT", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler answers"), workers(cluster=address):
            pass
