"""Documents in and out: text, JSON Lines, CSV, Parquet, NIF, AIDA TSV, PubTator, HTML and terminal tables."""

from entlink.formats.reading import read_documents

__all__ = ["read_documents"]
