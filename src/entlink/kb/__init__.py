"""The stored knowledge base and its look-ups."""

from entlink.kb.base import KnowledgeBase

__all__ = ["KnowledgeBase"]
