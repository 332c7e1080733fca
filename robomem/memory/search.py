"""Finding objects by any text."""

from dataclasses import replace
from functools import partial

import numpy as np
from pydantic import Field

from robomem.geometry import Array
from robomem.memory import names
from robomem.memory.index import STALE, Block, Index
from robomem.memory.store import Store
from robomem.models import Embedder
from robomem.perception.captions import caption
from robomem.perception.vocabulary import Vocabulary, plain
from robomem.settings import Settings

_CORRECTED = """SELECT number, name, given_label, label FROM tracks
    WHERE name IS NOT NULL OR given_label IS NOT NULL"""


class SearchConfig(Settings):
    min_score: float = Field(0.17, ge=0, le=1)
    """The least score of a match."""
    leeway: float = Field(1.5, ge=0)
    """Logits by which a text may trail the whole vocabulary on a crop and still half fit it."""
    detail_leeway: float = Field(2.5, ge=0)
    """Logits by which "blue mug" may trail "mug" on a crop and still half fit it."""


class Search:
    def __init__(self, store: Store, vocabulary: Vocabulary, config: SearchConfig) -> None:
        self._store, self._vocabulary, self._config = store, vocabulary, config
        self._index = Index(store)

    def scores(self, text: str, embedder: Embedder) -> dict[int, float]:
        """The tracks that fit a text, by number, and how well: up to 1. Call in a transaction."""
        index, vocabulary = self._index, self._vocabulary
        index.catch_up()
        by_users, given, ruled_out = {}, {}, set()
        for number, name, label, guess in self._store.rows(_CORRECTED):
            by_users[number] = names.fit(text, name, label, vocabulary)
            if label:
                given[number] = index.labels.setdefault(label, len(index.labels))
                # Its crops still look like what it was taken for.
                if guess and vocabulary.covers(text, guess) and not vocabulary.covers(text, label):
                    ruled_out.add(number)
        query = _Query(text, list(index.labels), embedder, vocabulary, self._config)
        scores: dict[int, float] = {}
        for block in index.blocks:
            fits = query.fits(_relabelled(block, given))
            good = (fits >= self._config.min_score) & (block.numbers != STALE)
            scores.update(zip(block.numbers[good].tolist(), fits[good].tolist(), strict=True))
        for number, fit in by_users.items():
            scores[number] = max(fit, 0 if number in ruled_out else scores.get(number, 0))
        return {n: round(fit, 3) for n, fit in scores.items() if fit >= self._config.min_score}


class _Query:
    """A raw cosine cannot tell "nothing fits" from "something does", so a text always competes with
    the vocabulary. A known name is judged by the label votes, which also weigh a thing's real size.
    A name with details, by those votes and by whether the details help. Any other text, by how it
    fares against the vocabulary on the track's crops.
    """

    def __init__(
        self,
        text: str,
        labels: list[str],
        embedder: Embedder,
        vocabulary: Vocabulary,
        config: SearchConfig,
    ) -> None:
        self._config, self._sharpness = config, embedder.sharpness
        self._noun, self._detailed = vocabulary.noun(text), not vocabulary.knows(text)
        noun = self._noun or text
        # Vectors of another type would have NumPy convert the whole index for each product.
        self._whole, self._bare = embedder.embed_texts([caption(text), caption(noun)]).astype("f4")
        self._covered = np.array([vocabulary.covers(noun, label) for label in labels])
        if self._noun:
            self._wider = np.array([vocabulary.is_wider(label, noun) for label in labels])
            self._listed = np.array([plain(text) in vocabulary[label].synonyms for label in labels])

    def fits(self, block: Block) -> Array:
        """How well each track fits, from 0 to 1."""
        if self._noun:
            fit = self._by_name(block)
        else:  # it may be a label that a user's own detector gave
            fit = np.maximum(self._by_crops(block), self._covered[block.labels] * block.confidences)
        # Of two that fit alike, the one that was seen more often comes first.
        return np.asarray(fit * (1 - 0.25 / np.maximum(block.views, 1)))

    def _by_crops(self, block: Block) -> Array:
        whole = self._logits(block, self._whole, slice(None))
        return _means(_expit(whole + self._config.leeway), block.weights, block.owners, len(block))

    def _by_name(self, block: Block) -> Array:
        config = self._config
        named, wider = _votes_for(block, self._covered), _votes_for(block, self._wider)
        # Most tracks have no vote for the name, and their crops need not be held against it.
        rows = np.flatnonzero((named + wider > 0)[block.owners])
        whole, bare = self._logits(block, np.array([self._whole, self._bare]), rows)
        weights, mean = (
            block.weights[rows],
            partial(_means, owners=block.owners[rows], n=len(block)),
        )
        # A vote for "clock" may be one for "alarm clock", if the crops allow it.
        named = named + wider * mean(_expit(bare + config.leeway), weights)
        if self._detailed:
            gain = mean(whole - bare, weights * np.exp(bare - bare.max(initial=0)))
            helped = named * _expit(2 * (gain + config.detail_leeway))
            return np.asarray(np.maximum(self._by_crops(block) * (0.5 + 0.5 * named), helped))
        fit = named * (0.7 + 0.3 * mean(_expit(whole + config.leeway), weights))
        # What is listed under this very name comes before the sorts of it.
        return np.asarray(np.where(self._listed[block.labels], np.sqrt(fit), fit))

    def _logits(self, block: Block, texts: Array, rows: Array | slice) -> Array:
        """By how much these texts beat the vocabulary on some views."""
        vectors = block.vectors[rows].reshape(-1, texts.shape[-1])
        return np.asarray(self._sharpness * ((vectors @ texts.T).T - block.baselines[rows]))


def _relabelled(block: Block, given: dict[int, int]) -> Block:
    """A user's label takes all of a track's votes."""
    if not given or not (changed := np.isin(block.numbers, list(given))).any():
        return block
    labels, votes = block.labels.copy(), changed[block.voters]
    labels[changed] = [given[number] for number in block.numbers[changed].tolist()]
    return replace(
        block,
        labels=labels,
        confidences=np.where(changed, 1, block.confidences),
        vote_labels=np.where(votes, labels[block.voters], block.vote_labels),
        vote_shares=np.where(votes, 1 / block.votes[block.voters], block.vote_shares),
    )


def _votes_for(block: Block, labels: Array) -> Array:
    """Each track's share of votes for the labels of a mask."""
    cast = np.flatnonzero(labels.take(block.vote_labels))
    return np.bincount(block.voters[cast], block.vote_shares[cast], len(block))


def _expit(logits: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def _means(values: Array, weights: Array, owners: Array, n: int) -> Array:
    """Of each of `n` tracks' values; 0 for one that has none."""
    totals = np.bincount(owners, weights, n)
    return np.asarray(np.bincount(owners, values * weights, n) / np.where(totals > 0, totals, 1))
