"""Users' corrections: appended as evidence, and laid over whatever is concluded later."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

import numpy as np
from pydantic import Field

from robomem.memory import chains
from robomem.memory.store import Store
from robomem.memory.tracks import Track
from robomem.settings import Settings

Kind: TypeAlias = Literal["label", "name", "pieces", "places"]
_OF_OBJECT = "FROM edits JOIN tracks ON tracks.id = track WHERE object = ?"


class EditConfig(Settings):
    margin: float = Field(0.04, gt=0)
    """Metres round a forgotten thing's bounds that are painted out and veiled with it."""
    margin_share: float = Field(0.03, ge=0)
    """A further margin, as a share of its size, since bounds leave out the outermost points."""
    veil_spacing: float = Field(0.03, gt=0)
    """The least metres between the points that mark where a forgotten thing stands."""
    veiled: float = Field(0.6, gt=0, le=1)
    """The share of a segment that must lie in a forgotten thing's place to be taken for it."""
    piece_gap: float = Field(0.15, ge=0)
    """Metres within which two objects that a user merges are pieces, and not two places."""
    piece_gap_share: float = Field(0.5, ge=0)
    """The same, as a share of the larger one's size, if that is more."""
    piece_overlap: float = Field(0.75, gt=0, le=1)
    """The share of a new track's surface that must lie on merged pieces for it to be one again."""
    piece_cosine: float = Field(0.8, gt=0, le=1)
    """The least cosine between its views and theirs."""


def record(store: Store, object_id: str, kind: Kind, value: str | None) -> None:
    """The user means the object as it is now, so its links so far are not revised any more."""
    store.insert("edits", ingest=store.setting("ingest"), track=object_id, kind=kind, value=value)
    store.rows("UPDATE tracks SET linked_at = NULL WHERE object = ?", object_id)
    apply(store, [object_id])


def apply(store: Store, tracks: Iterable[str]) -> None:
    """Lay the corrections over these tracks' objects, whose tracks may have changed."""
    if not store.value("SELECT 1 FROM edits LIMIT 1"):
        return
    for object_id in {chains.object_of(store, track) for track in tracks}:
        given = _given(store, object_id)
        store.rows(
            "UPDATE tracks SET given_label = :label, name = :name, revised = :ingest"
            " WHERE object = :id AND (given_label IS NOT :label OR name IS NOT :name)",
            label=given.get("label"),
            name=given.get("name"),
            ingest=store.setting("ingest"),
            id=object_id,
        )


def vouch_for(store: Store, track: str) -> bool:
    """Whether a user has corrected a track's object, which later votes then cannot hide."""
    return any(_given(store, chains.object_of(store, track)).values())


def tell_apart(store: Store, a: str, b: str) -> bool:
    """Whether a user has given two tracks' objects different names or labels."""
    given = [_given(store, chains.object_of(store, track)) for track in (a, b)]
    return any(
        x and y and x.casefold() != y.casefold()
        for x, y in (tuple(side.get(kind) for side in given) for kind in ("label", "name"))
    )


def join(store: Store, a: Track, b: Track, config: EditConfig) -> bool:
    """Whether the smaller track is, once more, a piece that a user has merged into the larger."""
    small, large = sorted((a, b), key=lambda track: track.span)
    object_id = chains.object_of(store, large.id)
    if not store.value(f"SELECT 1 {_OF_OBJECT} AND kind = 'pieces'", object_id):
        return False
    on_it = large.tree.query(small.points)[0] < 2 * large.spacing
    alike = (small.embeddings @ large.embeddings.T).max() >= config.piece_cosine
    return bool(alike and np.average(on_it, weights=small.weights) > config.piece_overlap)


def bound_hindsight(store: Store, track: Track) -> None:
    """A merge says that a thing left a place, but no keyframe shows it.

    So a new track there, as when the thing comes back, is not to be found in the older keyframes.
    """
    store.rows(
        """DELETE FROM looks WHERE track = ? AND hindsight AND found AND first < (
            SELECT max(t.gone_at) FROM track_places JOIN tracks AS t USING (number)
            WHERE x1 >= ? AND y1 >= ? AND z1 >= ? AND x0 <= ? AND y0 <= ? AND z0 <= ?
              AND t.gone_at < (SELECT min(time) FROM sightings WHERE track = ?)
              AND EXISTS (SELECT 1 FROM tracks AS u JOIN edits ON edits.track = u.id
                          WHERE u.object = t.object AND kind = 'places'))""",
        *(track.id, *np.tile(track.middle, 2), track.id),
    )


def _given(store: Store, object_id: str | None) -> dict[str, str | None]:
    """The newest value of each kind."""
    rows = store.rows(f"SELECT kind, value {_OF_OBJECT} ORDER BY edits.id", object_id)
    return dict(map(tuple, rows))
