import json
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import entlink
from entlink import cli
from entlink.server import replies
from entlink.server.scheduling import LONG

TEXT = "😀 Michael Jordan scored against the Boston Celtics."
TEXTS = [TEXT, "", "Amman is near the Dead Sea.", "芝加哥公牛"]


def checked(response, shape):
    """The reply, which has the fields that OpenAPI promises and no others."""
    assert response.status_code == 200, response.text
    assert shape.model_validate(response.json()).model_dump(exclude_unset=True) == response.json()
    return response.json()


@pytest.mark.parametrize(
    ("verb", "options", "shape", "batch_shape"),
    [
        ("link", {}, replies.Document, replies.Documents),
        (
            "link",
            {"explain": True, "min_score": 0.01, "mentions": "all"},
            replies.Document,
            replies.Documents,
        ),
        ("link", {"method": "prior", "explain": "candidates"}, replies.Document, replies.Documents),
        ("concepts", {}, replies.Conceptualization, replies.Conceptualizations),
        ("expand", {"k": 2, "context": False}, replies.Expansion, replies.Expansions),
    ],
)
def test_verbs_answer_as_python_does(wiki, linker, verb, options, shape, batch_shape):
    expected = [getattr(linker, verb)(text, **options).to_dict() for text in TEXTS]
    assert all(expected[0].values())
    assert checked(wiki.post(f"/api/{verb}", json={"text": TEXT, **options}), shape) == expected[0]
    assert checked(wiki.get(f"/api/{verb}", params={"text": TEXT, **options}), shape) == expected[0]
    batch = wiki.post(f"/api/{verb}/batch", json={"texts": TEXTS, **options})
    assert checked(batch, batch_shape) == {"documents": expected}


def test_given_spans_are_linked_or_unknown(wiki):
    asked = {"text": "Zzyzx and Amman", "spans": [[10, 15], [0, 5]]}
    mentions = checked(wiki.post("/api/link", json=asked), replies.Document)["mentions"]
    assert [mention["entity"] for mention in mentions] == ["Amman", None]


def test_json_needs_no_content_type(wiki):
    as_curl_sends = {"content-type": "application/x-www-form-urlencoded"}
    assert wiki.post("/api/link", content=json.dumps({"text": TEXT}), headers=as_curl_sends).json()[
        "mentions"
    ]


def test_entities_and_senses(wiki):
    found = checked(wiki.get("/api/entity", params={"id": "Air Jordan"}), replies.Entity)
    assert (found["entity"], found["qid"]) == ("Michael Jordan", "Q1")
    batch = checked(wiki.post("/api/entity/batch", json={"ids": ["Nobody", "Q1"]}), replies.Entities)
    assert batch["entities"] == [None, found]
    senses = checked(wiki.get("/api/senses", params={"name": "python"}), replies.Senses)["senses"]
    assert {sense["entity"] for sense in senses} == {"Python (snake)", "Python (programming language)"}


def test_relatedness(wiki, linker):
    score = checked(wiki.get("/api/relatedness", params={"a": "Amman", "b": "Syria"}), replies.Score)["score"]
    assert score == linker.kb.relatedness("Amman", "Syria")
    pairs = [["Amman", "Syria"], ["Amman", "Nobody"], ["Amman", "Capybara"]]
    scores = checked(wiki.post("/api/relatedness/batch", json={"pairs": pairs}), replies.Scores)["scores"]
    assert scores[:2] == [score, None]
    assert scores[2] < score


def test_it_describes_itself(private, catalogue_kb):
    assert private.get("/health").json() == {"status": "ok"}
    info = checked(private.get("/api/info"), replies.Info)
    assert (info["entities"], info["limits"]["batch"], info["methods"][0]["name"]) == (6, 3, "fast")
    assert str(catalogue_kb) not in json.dumps(info)
    for text in info["examples"].values():
        assert private.post("/api/link", json={"text": text}).json()["mentions"]
    for method in info["methods"]:
        assert private.post("/api/link", json={"text": "Jaguar", "method": method["name"]}).status_code == 200


def test_openapi_describes_inputs_and_has_no_dangling_reference(wiki):
    response = wiki.get("/openapi.json")
    paths, schemas = response.json()["paths"], response.json()["components"]["schemas"]
    assert (
        "spans"
        in paths["/api/link"]["post"]["requestBody"]["content"]["application/json"]["schema"]["properties"]
    )
    assert [p["name"] for p in paths["/api/link"]["get"]["parameters"] if p["required"]] == ["text"]
    for reference in response.text.split('"$ref":"')[1:]:
        assert reference.partition('"')[0].removeprefix("#/components/schemas/") in schemas
    names = [operation["operationId"] for path in paths.values() for operation in path.values()]
    assert len(names) == len(set(names))


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/api/link", "", 400, "Invalid JSON"),
        ("/api/link", "{'text': 'a'}", 400, "Invalid JSON"),
        ("/api/link", b'{"text": "caf\xe9"}', 400, "Invalid JSON"),
        ("/api/link", '{"text": "\\ud83d"}', 400, "Invalid JSON"),
        ("/api/link", "[" * 5000, 400, "Invalid JSON"),
        ("/api/link", {}, 400, "'text' is missing"),
        ("/api/link", {"text": 5}, 400, "text: Input should be a valid string"),
        ("/api/link", {"text": "a", "minscore": 1}, 400, "no field 'minscore'"),
        ("/api/link", {"text": "a", "kb": "other"}, 400, "no field 'kb'"),
        ("/api/link", {"text": "a", "min_score": 2}, 400, "min_score"),
        ("/api/link", {"text": "a", "method": "best"}, 400, "Choose from fast"),
        ("/api/link", {"text": "a", "method": "blink"}, 400, "--neural"),
        ("/api/expand", {"text": "a", "method": "blink"}, 400, "--neural"),
        ("/api/link", {"text": "a", "lang": "xx"}, 400, "language 'xx'"),
        ("/api/link", {"text": "a", "spans": [[0, 10**30]]}, 400, "outside its text"),
        ("/api/link?method=prior", {"text": "a"}, 400, "in the JSON body"),
        ("/api/link/batch", {"texts": ["a", "b"], "spans": [[]]}, 400, "one list of spans for each text"),
        ("/api/expand", {"text": "a", "k": 0}, 400, "k:"),
        ("/api/expand", {"text": "Land Rover", "similarity": "x"}, 400, "similarity"),
        ("/api/link", {"text": "a" * 20_000}, 413, "20,000 bytes"),
        ("/api/link", {"text": "a" * 9000, "spans": [[0, 9000]] * 3}, 413, "spans"),
        ("/api/link/batch", {"texts": ["a"] * 4}, 413, "limit is 3"),
        ("/api/concepts/batch", {"texts": ["a"] * 4}, 413, "limit is 3"),
        ("/api/expand/batch", {"texts": ["a"] * 4}, 413, "limit is 3"),
        ("/api/entity/batch", {"ids": ["a"] * 4}, 413, "limit is 3"),
        ("/api/relatedness/batch", {"pairs": [["a", "b"]] * 4}, 413, "limit is 3"),
        ("/api/entity?id=Jaguar", None, 404, "Did you mean"),
        ("/api/link?text=%ff", None, 400, "UTF-8"),
        ("/api/link/batch", None, 405, "method not allowed"),
        ("/page/..%2Fapp.py", None, 404, "not found"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_bad_input_is_refused_with_its_cause(private, path, body, status, cause):
    content = json.dumps(body) if isinstance(body, dict) else body
    response = private.request("GET" if body is None else "POST", path, content=content)
    assert (response.status_code, cause in response.json()["error"]) == (status, True), response.text


def test_candidates_are_refused_for_a_long_text(wiki):
    assert wiki.post("/api/link", json={"text": "a " * 30_000, "explain": True}).status_code == 413


def test_a_large_body_is_refused_before_it_is_sent_or_as_it_streams(private):
    with socket.create_connection(("127.0.0.1", private.base_url.port), timeout=60) as connection:
        connection.sendall(b"POST /nif HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000000\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    assert private.post("/api/link", content=iter([b" " * 9000] * 3)).status_code == 413


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("Land Rover"),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=5,
)
FIELDS = [
    "texts",
    "spans",
    "method",
    "lang",
    "min_score",
    "explain",
    "k",
    "similarity",
    "queries",
    "tt",
    "id",
]


@settings(max_examples=120)
@given(
    st.sampled_from(
        ["/api/link", "/api/expand", "/tagme/tag", "/tagme/rel", "/rest/candidates", "/reconcile", "/nif"]
    ),
    st.text() | st.just("Land Rover"),
    st.dictionaries(st.sampled_from(FIELDS), JSON, max_size=1),
)
def test_no_input_breaks_the_server(private, path, text, fields):
    if path.startswith("/api"):
        response = private.post(path, content=json.dumps({"text": text, **fields}))
    else:
        response = private.post(path, data={"text": text, **{k: str(v) for k, v in fields.items()}})
    assert response.status_code == 200 or (response.status_code in (400, 413) and response.json()["error"])


def test_others_are_answered_while_a_long_text_is_linked(wiki, linker, monkeypatch):
    entered, released, link_many = Event(), Event(), linker.link_many

    def held(texts, *arguments, **options):
        if len(texts[0]) > LONG:
            entered.set()
            assert released.wait(60)
        return link_many(texts, *arguments, **options)

    monkeypatch.setattr(linker, "link_many", held)
    with ThreadPoolExecutor(1) as pool:
        long = pool.submit(wiki.post, "/api/link", json={"text": "so " * LONG + TEXT})
        assert entered.wait(60)
        for text in (TEXT, TEXT * 100):
            assert wiki.post("/api/link", json={"text": text}).json()["mentions"]
        assert not long.done()
        released.set()
        assert long.result().json()["mentions"][-1]["entity"] == "Boston Celtics"


def test_a_method_whose_model_is_missing_is_not_offered(start, wiki_dump, tmp_path):
    entlink.build(wiki_dump, tmp_path / "kb", jobs=1, models=False)
    client = start(entlink.load(tmp_path / "kb", method="prior", min_score=0.25))
    methods = {method["name"]: method["min_score"] for method in client.get("/api/info").json()["methods"]}
    assert (next(iter(methods.items())), "elda" in methods) == (("prior", 0.25), False)


def test_the_command_serves_on_loopback_until_interrupted(catalogue_kb, private, capsys):
    assert cli.run(["serve", "--kb", str(catalogue_kb), "--port", str(private.base_url.port)]) == 2
    assert "Choose another --port" in capsys.readouterr().err
    command = [sys.executable, "-m", "entlink", "-q", "serve", "--kb", catalogue_kb, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = process.stderr.readline().split()[2]
            assert address.startswith("http://127.0.0.1:")
            reply = httpx.get(f"{address}/api/link?text=Tata Motors", trust_env=False, timeout=60).json()
            assert reply["mentions"][0]["entity"] == "P-2"
        finally:
            process.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)
        assert process.stderr.read() == ""
