"""Downloads, against a mirror on loopback."""

import bz2
import gzip
import hashlib
import json
import random
import shutil
import threading
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import entlink
from entlink import progress
from entlink.errors import EntlinkError
from entlink.sources import download, mirror
from entlink.sources.download import EXPORTS, fetch
from entlink.sources.dump_files import is_wiki_name

PAGES = "xxwiki-20260101-pages-articles-multistream.xml.bz2"
DATA = random.Random(0).randbytes(200_000)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        site, path = self.server, self.path[1:]
        name = path.rpartition("/")[2]
        site.requests.append((name, self.headers["Range"], self.headers["User-Agent"]))
        fault = site.faults[name].pop(0) if site.faults[name] else None
        children = {file[len(path) :].split("/")[0] for file in site.files if file.startswith(path)}
        listing = "".join(f'<a href="{child}/">' for child in children).encode()
        body = site.files.get(path) if name else listing or None
        if body is None or isinstance(fault, int):
            self.send_response(fault or 404)
            self.send_header("Retry-After", "7")
            self.end_headers()
            return
        site.active.append(name)
        site.most = max(site.most, len(site.active))
        time.sleep(site.delay)
        site.active.remove(name)
        start = int(self.headers["Range"][6:-1]) if self.headers["Range"] and fault != "no ranges" else 0
        body = bytes(len(body) - start) if fault == "wrong" else body[start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:10_000] if fault == "cut" else body)

    do_HEAD = do_GET


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.faults, self.requests, self.active = {}, defaultdict(list), [], []
        self.most = self.delay = 0

    def classic(self, date, files, status="done"):
        jobs = {"pagepropstable": {"status": "done"}, "articlesmultistreamdump": {"status": status}}
        for name, data in files.items():
            self.files[f"xxwiki/{date}/{name}"] = data
            job = jobs["articlesmultistreamdump" if "articles" in name else "pagepropstable"]
            job.setdefault("files", {})[name] = {"size": len(data), "sha1": hashlib.sha1(data).hexdigest()}
        self.files[f"xxwiki/{date}/dumpstatus.json"] = json.dumps({"jobs": jobs}).encode()

    def export(self, date, data, complete=True):
        folder, name = f"{EXPORTS}/xxwiki/{date}/xml/bzip2", f"xxwiki-{date}-p1p9.xml.bz2"
        self.files[f"{folder}/{name}"] = data
        if complete:
            self.files[f"{folder}/SHA256SUMS"] = f"{hashlib.sha256(data).hexdigest()}  {name}\n".encode()

    def ranges(self):
        return [asked for name, asked, _ in self.requests if name == PAGES]


@pytest.fixture
def site(monkeypatch):
    with Site() as server:
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("ENTLINK_MIRROR", address)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "DEFAULT_MIRROR", address)
        monkeypatch.setattr(mirror, "FIRST_WAIT", 0.001)
        monkeypatch.setattr(mirror, "LONGEST_WAIT", 0.01)
        server.classic("20260101", {PAGES: DATA})
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_wiki_names():
    assert all(map(is_wiki_name, ["enwiki", "simplewiki", "zh_yuewiki", "zh-yuewiki", "elwikivoyage"]))
    assert not any(map(is_wiki_name, ["wiki", "enwiki.csv", "../enwiki", "enwiki/", "enwiki\n"]))


def test_the_newest_complete_dump_is_fetched_once(site, tmp_path, dumps, rows, capsys):
    pages = bz2.compress(dumps.xml([dumps.page("A")], "xx"))
    wanted = {"xxwiki-20260201-pages-articles-multistream1.xml-p1p9.bz2": pages}
    site.classic(
        "20260201", wanted | {"xxwiki-20260201-pages-articles-multistream-index1.txt-p1p9.bz2": b"x"}
    )
    site.classic("20260301", {"xxwiki-20260301-pages-articles-multistream.xml.bz2": b"x"}, "in-progress")
    site.files["xxwiki/20260401/dumpstatus.json"] = b"{"
    site.export("2026-02-01", b"x")
    with progress.reporting():
        paths = fetch("xxwiki", tmp_path)
    assert f"xxwiki of 2026-02-01 is {len(pages)} bytes" in capsys.readouterr().err
    assert [row["id"] for row in rows(*paths)] == ["A"]
    assert fetch("xxwiki", tmp_path) == paths
    assert [name for name, _, _ in site.requests if name.endswith(".bz2")] == list(wanted)
    assert all(agent.startswith("entlink/") for _, _, agent in site.requests)


def test_a_newer_export_takes_the_classic_tables(site, tmp_path):
    tables = [
        f"xxwiki-20260101-{name}.gz"
        for name in ("page_props.sql", "langlinks.sql", "siteinfo-namespaces.json")
    ]
    site.classic("20260101", {PAGES: DATA} | dict.fromkeys(tables, b"table"))
    site.export("2026-02-01", DATA)
    site.export("2026-03-01", b"x", complete=False)
    paths = fetch("xxwiki", tmp_path)
    assert [path.name for path in paths] == ["xxwiki-2026-02-01-p1p9.xml.bz2", *tables]
    assert paths[0].read_bytes() == DATA


@pytest.mark.parametrize(
    ("faults", "ranges"),
    [
        (["cut"] * 8, [None, *(f"bytes={n}0000-" for n in range(1, 9))]),
        (["cut", "no ranges"], [None, "bytes=10000-"]),
        (["cut", "wrong"], [None, "bytes=10000-", None]),
        ([429, 503], [None] * 3),
    ],
)
def test_faults_are_overcome(site, tmp_path, faults, ranges):
    site.faults[PAGES] = list(faults)
    assert fetch("xxwiki", tmp_path)[0].read_bytes() == DATA
    assert site.ranges() == ranges


def test_a_later_run_resumes(site, tmp_path):
    site.faults[PAGES] = ["cut"] + [429] * (mirror.ATTEMPTS - 1)
    with pytest.raises(EntlinkError, match="HTTP 429"):
        fetch("xxwiki", tmp_path)
    assert not (tmp_path / PAGES).exists()
    assert fetch("xxwiki", tmp_path)[0].read_bytes() == DATA
    assert site.ranges()[-1] == "bytes=10000-"


def test_it_waits_as_long_as_it_is_asked_to(site, monkeypatch):
    monkeypatch.setattr(mirror, "LONGEST_WAIT", 600)
    site.faults[""], waits = [429], []
    client = mirror.Mirror(download.DEFAULT_MIRROR)
    monkeypatch.setattr(client.stopping, "wait", waits.append)
    assert "20260101" in client.text("xxwiki/")
    client.close()
    assert waits == [7]


def test_a_bad_checksum_leaves_no_file(site, tmp_path):
    site.faults[PAGES] = ["wrong", "wrong"]
    with pytest.raises(EntlinkError, match="wrong checksum"):
        fetch("xxwiki", tmp_path)
    assert not list(tmp_path.glob("xxwiki*"))


def test_at_most_three_connections(site, tmp_path):
    site.classic("20260201", {f"xxwiki-20260201-pages-articles{n}.xml.bz2": b"x" for n in range(8)})
    site.delay = 0.05
    assert len(fetch("xxwiki", tmp_path)) == 8
    assert site.most <= 3


def test_refusals_come_before_any_download(site, tmp_path, monkeypatch):
    with pytest.raises(EntlinkError, match="no complete dump of yywiki"):
        fetch("yywiki", tmp_path)
    with pytest.raises(EntlinkError, match="not a web address"):
        fetch("xxwiki", tmp_path, "nowhere")
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=1000))
    with pytest.raises(EntlinkError, match=r"needs 200\.0 kB more"):
        fetch("xxwiki", tmp_path)
    site.classic("20260201", {"../articles.xml.bz2": b"x"})
    with pytest.raises(EntlinkError, match="no file of a dump"):
        fetch("xxwiki", tmp_path)
    assert not site.ranges()


def test_a_wiki_is_built_from_its_name(site, wiki_dump, tmp_path, monkeypatch):
    files = {path.name.replace("enwiki-20260101", "xxwiki-20260201"): path for path in wiki_dump.iterdir()}
    packed = {f"{name}.gz": gzip.compress(path.read_bytes()) for name, path in files.items()}
    site.classic("20260201", packed)
    site.faults["xxwiki-20260201-pages-articles.xml.gz"] = [429, "wrong"]
    monkeypatch.chdir(tmp_path)
    kb = entlink.build("xxwiki", "kb", models=False, mirror=f"http://127.0.0.1:{site.server_port}/")
    assert (kb["Q1"].id, kb.senses("安曼")[0].entity.id) == ("Michael Jordan", "Amman")
    assert {path.name for path in (tmp_path / "xxwiki-dump").glob("x*")} == set(packed)
