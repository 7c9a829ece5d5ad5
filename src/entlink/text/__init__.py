"""Tokens and folding, the same for a build and for a query."""
