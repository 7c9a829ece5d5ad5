"""Dumps, catalogues and folders of tables, read in shards as one record type."""

from entlink.sources.planning import plan
from entlink.sources.records import SCHEMAS, Plan, Shard

__all__ = ["SCHEMAS", "Plan", "Shard", "plan"]
