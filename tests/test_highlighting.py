from html.parser import HTMLParser

from hypothesis import given, settings
from hypothesis import strategies as st

from entlink import highlighting
from entlink.results import Document, Entity, Facts, Mention


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


hostile = st.lists(
    st.sampled_from(["<script>", '"', "'", "&amp;", "</div>", "😀", " onload=", "\n"]), min_size=1
)


@settings(derandomize=True, deadline=None)
@given(hostile.map("".join), hostile.map("".join), st.lists(st.tuples(st.integers(0, 9), st.integers(1, 9))))
def test_the_text_reads_back_and_nothing_else_gets_in(text, title, spans):
    link = {
        "entity": title,
        "name": title,
        "description": title,
        "url": f"https://x.org/{title}",
        "score": 0.5,
    }
    mentions = [{"start": s, "end": s + n, **link} for s, n in spans if s + n <= len(text)]
    page = Page(highlighting.article({"text": text, "mentions": mentions}))
    assert page.text == text + "\n"
    assert {tag for tag, _ in page.tags} <= {"article", "div", "mark", "a"}
    allowed = {"class", "dir", "title", "href", "target", "rel", "data-label"}
    assert all(attributes.keys() <= allowed for _, attributes in page.tags)


def test_only_web_addresses_become_links():
    addresses = ["javascript:alert(1)", " data:text/html,x", "https://example.org/a"]
    mentions = [
        Mention(i, i + 1, "abc"[i], Entity.of("E", "E", Facts(url=url)), 0.9)
        for i, url in enumerate(addresses)
    ]
    page = Page(Document("abc", tuple(mentions))._repr_html_())
    assert [attributes["href"] for tag, attributes in page.tags if tag == "a"] == addresses[2:]
    assert "prefers-color-scheme: dark" in page.text


def test_unknowns_terms_and_related_entities():
    span = {"start": 0, "end": 4, "text": "Lima"}
    term = {**span, "role": "instance", "concepts": [{"name": "city", "score": 1.0}]}
    related = {"entity": "Peru", "name": "Peru", "score": 0.4, "source": {**span, "entity": "Lima"}}
    assert 'data-label="unknown"' in highlighting.article(
        {"text": "Lima", "mentions": [{**span, "entity": None}]}
    )
    assert 'data-label="city"' in highlighting.article({"text": "Lima", "terms": [term]})
    assert Page(highlighting.article({"text": "Lima", "related": [related] * 2})).text.startswith("LimaPeru")
