"""Questions in English, read into typed queries."""

from robomem.planning.language.context import Context
from robomem.planning.language.grammar import parse
from robomem.planning.language.query import Mention, Query

__all__ = ["Context", "Mention", "Query", "parse"]
