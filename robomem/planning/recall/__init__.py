"""Answering a query from what the memory holds."""

from robomem.planning.recall.answer import Answer, listed

__all__ = ["Answer", "listed"]
