"""How well a track's label votes and crops fit a text."""

from functools import lru_cache

import numpy as np
from pydantic import Field

from robomem.geometry import Array
from robomem.memory.index import Block
from robomem.memory.vectors import products
from robomem.models import Embedder
from robomem.perception.captions import caption
from robomem.perception.vocabulary import Vocabulary, plain
from robomem.settings import Settings


class SearchConfig(Settings):
    min_score: float = Field(0.17, ge=0, le=1)
    """The least score of a match."""
    leeway: float = Field(1.5, ge=0)
    """Logits by which a text may trail the whole vocabulary on a crop and still half fit it."""
    detail_leeway: float = Field(2.5, ge=0)
    """Logits by which "blue mug" may trail "mug" on a crop and still half fit it."""


class Query:
    """A raw cosine cannot tell "nothing fits" from "something does", so a text always competes with
    the vocabulary. A known name is judged by the label votes, which also weigh a thing's real size.
    A name with details, by those votes and by whether the details help. Any other text, by how it
    fares against the vocabulary on the track's crops.
    """

    def __init__(
        self,
        text: str,
        labels: tuple[str, ...],
        embedder: Embedder,
        vocabulary: Vocabulary,
        config: SearchConfig,
    ) -> None:
        self._config, self._sharpness = config, embedder.sharpness
        self._noun, self.is_name = vocabulary.noun(text), vocabulary.knows(text)
        noun = self._noun or text
        self._whole, self._bare = embedder.embed_texts([caption(text), caption(noun)]).astype("f4")
        # As `Vocabulary.covers` and `is_wider`, for all labels at once.
        names, synonyms, words = _words(vocabulary, labels)
        word, as_typed, above = plain(noun), plain(text), vocabulary[noun].words
        self._covered = np.array([word in own for own in words], bool)
        self._wider = np.array([name in above for name in names], bool) & ~self._covered
        self._listed = np.array([as_typed in own for own in synonyms], bool)

    def votes(self, block: Block) -> Array:
        """The most that each track can score by its labels. A bare name has no other way."""
        if not self._noun:
            return self._by_label(block)
        named = _votes_for(block, self._covered | self._wider)
        return np.where(self._listed[block.labels], np.sqrt(named), named)

    def at_most(self, crops: Array, votes: Array) -> Array:
        """The most that tracks can score by their crops, from bounds on those and on the votes."""
        return crops * (0.5 + 0.5 * votes) if self._noun else crops

    def crops_at_most(self, block: Block) -> Array:
        """A bound on how well each track's crops fit, which reads only the block's sketch."""
        if not len(block.vectors):
            return np.zeros(len(block))
        cosines = block.sketch.at_most(self._whole)
        logits = self._sharpness * (cosines - block.baselines) + self._config.leeway
        return np.bincount(block.owners, _expit(logits.astype("f4")) * block.shares, len(block))

    def fits(self, block: Block) -> Array:
        """How well each track fits, from 0 to 1."""
        if self._noun:
            fit = self._by_name(block)
        else:
            (whole,) = self._logits(block, self._whole)
            fit = np.maximum(self._by_crops(block, whole), self._by_label(block))
        # Of two that fit alike, the one that was seen more often comes first.
        return np.asarray(fit * (1 - 0.25 / np.maximum(block.views, 1)))

    def _by_label(self, block: Block) -> Array:
        """The text may be a label that a user's own detector gave."""
        return np.asarray(self._covered[block.labels] * block.confidences)

    def _by_crops(self, block: Block, logits: Array) -> Array:
        return _means(block, _expit(logits + self._config.leeway), block.weights)

    def _by_name(self, block: Block) -> Array:
        named, wider = _votes_for(block, self._covered), _votes_for(block, self._wider)
        whole, bare = self._logits(block, self._whole, self._bare)
        crops = self._by_crops(block, whole)
        # A vote for "clock" may be one for "alarm clock", if the crops allow it.
        named = named + wider * self._by_crops(block, bare)
        if not self.is_name:
            gain = _means(block, whole - bare, block.weights * np.exp(bare - bare.max(initial=0)))
            helped = named * _expit(2 * (gain + self._config.detail_leeway))
            return np.asarray(np.maximum(crops * (0.5 + 0.5 * named), helped))
        fit = named * (0.7 + 0.3 * crops)
        # What is listed under this very name comes before the sorts of it.
        return np.asarray(np.where(self._listed[block.labels], np.sqrt(fit), fit))

    def _logits(self, block: Block, *texts: Array) -> Array:
        """By how much each text beats the vocabulary on each view."""
        cosines = products(block.vectors, np.array(texts))
        return np.asarray(self._sharpness * (cosines - block.baselines))


@lru_cache(maxsize=4)
def _words(
    vocabulary: Vocabulary, labels: tuple[str, ...]
) -> tuple[list[str], list[frozenset[str]], list[frozenset[str]]]:
    """Each label as `plain` gives it, its synonyms, and all the words that cover it."""
    entries = [vocabulary[label] for label in labels]
    return [*map(plain, labels)], [e.synonyms for e in entries], [e.words for e in entries]


def _votes_for(block: Block, labels: Array) -> Array:
    """Each track's share of votes for the labels of a mask."""
    cast = np.flatnonzero(labels.take(block.vote_labels))
    return np.bincount(block.voters[cast], block.vote_shares[cast], len(block))


def _expit(logits: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def _means(block: Block, values: Array, weights: Array) -> Array:
    """Over each track's views; 0 for one that has none."""
    totals = np.bincount(block.owners, weights, len(block))
    sums = np.bincount(block.owners, values * weights, len(block))
    return np.asarray(sums / np.where(totals > 0, totals, 1))
