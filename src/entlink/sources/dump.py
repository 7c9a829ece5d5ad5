"""The pages of a MediaWiki XML dump, as shards."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from entlink.errors import InputError
from entlink.sources import archive
from entlink.sources.shards import FileShard
from entlink.sources.site import Site


@dataclass(frozen=True)
class PagesShard(FileShard):
    """The articles and redirects that begin in a range of the file."""

    start: int  # in bits
    end: int
    site: Site

    @property
    def size(self) -> int:
        return self.end // 8 - self.start // 8

    def read(self) -> Iterator[tuple[str, pa.Table]]:
        from entlink.sources.wikitext.batch import MalformedDump, read_pages  # loads the kernels

        for xml in archive.page_batches(self.path, self.start, self.end):
            try:
                yield from read_pages(xml, self.site)
            except MalformedDump as error:
                raise InputError(
                    f"{self.path} is damaged: {error}. Use the dump as it was published."
                ) from None


def page_shards(path: Path, source: int, site: Site) -> list[PagesShard]:
    return [PagesShard(path, source, start, end, site) for start, end in archive.ranges(path)]
