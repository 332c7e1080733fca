"""Matching a search text with the names and labels that users have given."""

import re
import unicodedata
from functools import lru_cache

from robomem.perception.vocabulary import Vocabulary, plain

_NEARLY = 0.999  # the highest score that is printed below an exact match's


def fit(text: str, name: str | None, label: str | None, vocabulary: Vocabulary) -> float:
    """1 for the very name. Just under it for the label, or but for an article or a plural."""
    letters, words = _parts(text)
    if name and _parts(name)[0] == letters:
        return 1.0
    best = 0.0
    for own_letters, own_words in map(_parts, filter(None, (name, label))):
        if own_letters == letters or (words and own_words == words):
            return _NEARLY
        # "Dad" finds "Dad's mug", but "mug" must not find a shelf that is called "mug shelf".
        if words and words < own_words and not vocabulary.knows(text):
            best = max(best, (1 + len(words) / len(own_words)) / 2)
    return best


@lru_cache(maxsize=2**15)
def _parts(text: str) -> tuple[str, frozenset[str]]:
    """A text without case, punctuation or spaces; and its words, as `plain` gives them."""
    folded = re.sub("['\u2019]", "", unicodedata.normalize("NFKC", text).casefold())
    letters = "".join(c for c in folded if unicodedata.category(c)[0] not in "PZC")
    return letters or folded.strip(), frozenset(plain(folded).split())
