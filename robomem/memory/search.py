"""Finding objects by any text."""

import json
import sqlite3
from collections.abc import Sequence

import numpy as np
from pydantic import Field
from scipy.special import expit, softmax

from robomem.memory.store import Store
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


def scores(
    store: Store,
    tracks: Sequence[sqlite3.Row],
    text: str,
    embedder: Embedder,
    vocabulary: Vocabulary,
    config: SearchConfig,
) -> list[float]:
    """How well each track fits a text, from 0 to 1.

    A raw cosine cannot tell "nothing fits" from "something does", so a text always competes with
    the vocabulary. A known name is judged by the label votes, which also weigh a thing's real size.
    A name with details, by those votes and by whether the details help. Any other text, by how it
    fares against the vocabulary on the track's crops.
    """
    noun = vocabulary.noun(text)
    detailed = not vocabulary.knows(text)
    queries = embedder.embed_texts([caption(text), caption(noun or text)])
    result = []
    for track in tracks:
        views = store.rows(
            "SELECT quality, baseline, vector FROM sightings JOIN embeddings ON sighting = id"
            " WHERE track = ? AND model = ?",
            *(track["id"], store.setting("embedder")),
        )
        vectors = np.array([np.frombuffer(view["vector"], "<f2") for view in views], "f4")
        whole, bare = embedder.sharpness * (queries @ vectors.T - [v["baseline"] for v in views])
        weights = np.square([view["quality"] for view in views])
        fit = np.average(expit(whole + config.leeway), weights=weights)
        if noun:
            votes = json.loads(track["votes"]).items()
            named = sum(share for label, share in votes if vocabulary.covers(noun, label))
            # A vote for "clock" may be one for "alarm clock", if the crops allow it.
            wider = sum(p for label, p in votes if vocabulary.is_wider(label, noun))
            named += wider * np.average(expit(bare + config.leeway), weights=weights)
            if detailed:
                gain = np.average(whole - bare, weights=weights * softmax(bare))
                fit = max(
                    fit * (0.5 + 0.5 * named), named * expit(2 * (gain + config.detail_leeway))
                )
            else:
                fit = named * (0.7 + 0.3 * fit)
                # What is listed under this very name comes before the sorts of it.
                fit **= 0.5 if plain(text) in vocabulary[track["label"]].synonyms else 1
        elif vocabulary.covers(text, track["label"]):  # a name that a user gave
            fit = max(fit, track["confidence"])
        # Of two that fit alike, the one that was seen more often comes first.
        result.append(float(fit * (1 - 0.25 / len(views))))
    return result
