from xml.sax.saxutils import escape, quoteattr

import pytest

from entlink.sources import SCHEMAS, plan


class Dumps:
    """Writes the XML of small dumps."""

    @staticmethod
    def page(title, text="", number=1, ns=0, redirect=None):
        target = f"<redirect title={quoteattr(redirect)} />" if redirect else ""
        return (
            f"  <page>\n<title>{escape(title)}</title><ns>{ns}</ns><id>{number}</id>{target}\n"
            "<revision><id>99</id><contributor><id>7</id></contributor>"
            f'<text xml:space="preserve">{escape(text)}</text></revision>\n'
            "  </page>\n"
        )

    @staticmethod
    def xml(pages, language="en", case="first-letter"):
        return (
            f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" xml:lang="{language}">\n<siteinfo>'
            f"<sitename>Wikipedia</sitename><dbname>{language}wiki</dbname><case>{case}</case>"
            f"<base>https://{language}.wikipedia.org/wiki/Main/Page</base>"
            '<namespaces><namespace key="0" /><namespace key="14">Kategorie</namespace></namespaces>'
            f"</siteinfo>\n{''.join(pages)}</mediawiki>\n"
        ).encode()


@pytest.fixture(scope="session")
def dumps():
    return Dumps


@pytest.fixture(scope="session")
def rows():
    """The rows of one table in some sources, without their null fields."""

    def read(*paths, table="records"):
        found = []
        for shard in plan(paths).shards:
            for name, part in shard.read():
                assert part.schema == SCHEMAS[name]
                part.validate(full=True)
                found += part.to_pylist() if name == table else []
        return [{key: value for key, value in row.items() if value is not None} for row in found]

    return read
