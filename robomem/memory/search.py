"""Finding objects by any text."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from robomem.geometry import Array
from robomem.memory import names
from robomem.memory.index import STALE, Block, Index
from robomem.memory.scoring import Query, SearchConfig
from robomem.memory.store import Store
from robomem.models import Embedder
from robomem.perception.vocabulary import Vocabulary

_CORRECTED = """SELECT number, name, given_label, label FROM tracks
    WHERE name IS NOT NULL OR given_label IS NOT NULL"""


class Search:
    def __init__(self, store: Store, vocabulary: Vocabulary, config: SearchConfig) -> None:
        self._store, self._vocabulary, self._config = store, vocabulary, config
        self._index = Index(store)

    def tiers(self, text: str, embedder: Embedder) -> Iterator[dict[int, float]]:
        """The tracks that fit a text, by number, and how well: up to 1. Use it in a transaction.

        Each tier's scores are above all of the next, which is not worked out until it is asked for.
        """
        index, vocabulary, least = self._index, self._vocabulary, self._config.min_score
        index.catch_up()
        by_users, given, ruled_out = {}, {}, set()
        for number, name, label, guess in self._store.rows(_CORRECTED):
            by_users[number] = names.fit(text, name, label, vocabulary)
            if label:
                given[number] = index.labels.setdefault(label, len(index.labels))
                # Its crops still look like what it was taken for.
                if guess and vocabulary.covers(text, guess) and not vocabulary.covers(text, label):
                    ruled_out.add(number)
        query = Query(text, tuple(index.labels), embedder, vocabulary, self._config)
        blocks, fits = [_relabelled(block, given) for block in index.blocks], dict(by_users)

        def scored(masks: list[Array]) -> dict[int, float]:
            for number, fit in _fits(query, blocks, masks):
                if number != STALE and number not in ruled_out:
                    fits[number] = max(fit, fits.get(number, 0))
            return {number: round(fit, 3) for number, fit in fits.items() if fit >= least}

        votes = [query.votes(block) for block in blocks]
        scores = scored([voted >= least for voted in votes])
        if query.is_name:
            yield scores
            return
        ceiling = round(query.at_most(np.ones(1), np.array([least])).item(), 3)
        yield {number: score for number, score in scores.items() if score > ceiling}
        crops = map(query.crops_at_most, index.blocks)
        hopes = zip(crops, votes, strict=True)
        scores = scored([(v < least) & (query.at_most(c, v) >= least) for c, v in hopes])
        yield {number: score for number, score in scores.items() if score <= ceiling}


def _fits(query: Query, blocks: list[Block], masks: list[Array]) -> Iterable[tuple[int, float]]:
    """The numbers and scores of the tracks of these masks."""
    chosen = [block.only(mask) for block, mask in zip(blocks, masks, strict=True) if mask.any()]
    if not chosen:
        return ()
    tracks = Block.joined(chosen)
    return zip(tracks.numbers.tolist(), query.fits(tracks).tolist(), strict=True)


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
