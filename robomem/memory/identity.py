"""Moves: a track that has gone, and a look-alike that turned up later, are one object."""

from pydantic import Field

from robomem.memory import evidence
from robomem.memory.store import Store
from robomem.memory.tracks import Track, Tracks
from robomem.settings import Settings

# Tracks that end an object's story by being gone, and tracks that begin one.
_LOST = """SELECT id, object FROM tracks AS t WHERE shown AND gone_at IS NOT NULL AND NOT EXISTS
    (SELECT 1 FROM tracks WHERE object = t.object AND shown AND first_seen > t.first_seen)
    ORDER BY rowid"""
_NEW = "SELECT id FROM tracks WHERE shown AND object = id AND first_seen > ? ORDER BY rowid"


class IdentityConfig(Settings):
    cosine: float = Field(0.88, gt=0, le=1)
    """The least cosine between the closest views of one thing in two places."""
    cosine_if_named_alike: float = Field(0.76, gt=0, le=1)
    """The same, when the two also have like labels."""
    color_distance: float = Field(40, gt=0)
    """The most distance between their colours, in 8-bit Lab with lightness halved."""
    size_ratio: float = Field(1.7, gt=1)
    """The most by which their sizes may differ."""


def link_moves(store: Store, tracks: Tracks, changed: set[str], config: IdentityConfig) -> None:
    """Link the pairs that this update touched, whichever of the two places was seen first."""
    pairs = []
    for lost, lost_object in store.rows(_LOST):
        for (new,) in store.rows(_NEW, evidence.last_seen(store, lost)):
            if lost in changed or new in changed:
                cosine = _likeness(tracks, tracks[lost], tracks[new], config)
                pairs += [(cosine, lost_object, new)] if cosine else []
    taken: set[str] = set()
    for _, lost_object, new in sorted(pairs, reverse=True):
        if taken.isdisjoint((lost_object, new)):
            store.rows("UPDATE tracks SET object = ? WHERE object = ?", lost_object, new)
            taken |= {lost_object, new}


def _likeness(tracks: Tracks, a: Track, b: Track, config: IdentityConfig) -> float | None:
    """The cosine of two tracks that could be one thing; None for others."""
    cosine = float((a.embeddings @ b.embeddings.T).max())
    named_alike = tracks.vocabulary.alike(a.label, b.label)
    lightness, *chroma = a.color - b.color
    fits = (
        cosine >= (config.cosine_if_named_alike if named_alike else config.cosine)
        and max(a.span, b.span) <= config.size_ratio * min(a.span, b.span)
        and (lightness / 2) ** 2 + sum(c**2 for c in chroma) <= config.color_distance**2
    )
    return cosine if fits else None
