"""Conceptualization: what kind of thing each term of a short text is (after Wang et al. 2015)."""

from entlink.concepts.conceptualizer import METHODS, Conceptualizer

__all__ = ["METHODS", "Conceptualizer"]
