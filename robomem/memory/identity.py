"""Moves: a track that has gone, and a look-alike in another place or time, are one object."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from pydantic import Field

from robomem.memory import chains, edits, stays
from robomem.memory.store import Store
from robomem.memory.tracks import Track, Tracks
from robomem.perception.colors import color_gap, gap_in_any_light
from robomem.settings import Settings

_UNSURE = 0.6  # a label's confidence
_NAMING = 8  # of an object's latest tracks
_MOST = 100  # candidates for a track: those of its own label first, then the nearest in time
_WINDOW = 500  # stays, the nearest in time, among which those of other labels are looked for
_OWN_LABEL = """SELECT id FROM tracks
    WHERE label = :label AND span BETWEEN :span / :ratio AND :span * :ratio"""
_OF_A_SIZE = """FROM stays JOIN tracks AS t ON t.id = track
    WHERE (shown OR latent) AND span BETWEEN :span / :ratio AND :span * :ratio"""
# Stays that had ended before a track began, with nothing of their object settled in between.
_EARLIER = f"""SELECT track {_OF_A_SIZE} AND stays.gone_at IS NOT NULL AND last_seen < :time
    AND track IN ({_OWN_LABEL} AND gone_at IS NOT NULL UNION ALL SELECT * FROM (SELECT track
        FROM stays WHERE gone_at IS NOT NULL AND last_seen < :time
        ORDER BY last_seen DESC LIMIT {_WINDOW}))
    AND NOT EXISTS (SELECT 1 FROM tracks AS u JOIN stays AS s ON s.track = u.id
        WHERE u.object = t.object AND u.shown AND s.first_seen > stays.first_seen
          AND s.first_seen < :time AND coalesce(u.linked_at, 0) < :settled)
    ORDER BY label != :label, last_seen DESC LIMIT {_MOST}"""
_LATER = f"""SELECT track {_OF_A_SIZE} AND first_seen > :time
    AND track IN ({_OWN_LABEL} UNION ALL SELECT * FROM (SELECT track
        FROM stays WHERE first_seen > :time ORDER BY first_seen LIMIT {_WINDOW}))
    AND (follows IS NULL OR linked_at >= :settled)
    ORDER BY label != :label, first_seen LIMIT {_MOST}"""
_EARLIER_PLACES = """SELECT t.id FROM tracks AS t, tracks AS leader WHERE leader.id = :id
    AND t.object = leader.object AND t.number <= leader.number AND (t.shown OR t.latent)
    ORDER BY t.number DESC LIMIT 4"""


class IdentityConfig(Settings):
    cosine: float = Field(0.88, gt=0, le=1)
    """The least cosine between the closest views of one thing in two places."""
    cosine_if_named_alike: float = Field(0.76, gt=0, le=1)
    """The same, when the two also have like labels."""
    cosine_if_unnamed: float = Field(0.62, gt=0, le=1)
    """The same, when one has no sure label and they are close in size and colour."""
    color_gap: float = Field(34, gt=0)
    """The most `color_gap` between them."""
    size_ratio: float = Field(1.7, gt=1)
    """The most by which their sizes may differ."""
    settles_after: float = Field(3600, ge=0)
    """Seconds for which a link gives way to a better candidate."""


class Identity:
    """A look-alike whose old place is unchecked may be a twin, so it waits for an empty look."""

    def __init__(self, store: Store, tracks: Tracks, config: IdentityConfig) -> None:
        self._store, self._tracks, self._config = store, tracks, config

    def relink(self, changed: Iterable[str], time: float) -> set[str]:
        """Pair lost and new tracks, best first. Gives the tracks whose links were drawn again."""
        settled = time - self._config.settles_after
        pairs = {pair for track in changed for pair in self._candidates(track, settled)}
        sql = "SELECT follows, id FROM tracks WHERE linked_at BETWEEN ? AND ? AND follows NOT NULL"
        recent = self._store.rows(sql, settled, time + self._config.settles_after)
        involved = {*changed, *(track for _, *ends in pairs for track in ends)}
        rivals = [link for link in recent if not involved.isdisjoint(link)]
        chains.unlink(self._store, [follower for _, follower in rivals])
        for track in {track for link in rivals for track in link}.difference(changed):
            pairs.update(self._candidates(track, settled))
        touched = {track for link in rivals for track in link}
        for _, leader, follower in sorted(pairs, reverse=True):
            if self._can_link(leader, follower):
                chains.link(self._store, leader, follower, time)
                touched |= {leader, follower}
        return touched

    def share_names(self, changed: Iterable[str]) -> None:
        """An object goes by the name that its tracks are surest of, in all of its places."""
        store = self._store
        sql = "SELECT id, votes FROM tracks WHERE object = ? AND shown ORDER BY number DESC LIMIT ?"
        for thing in {chains.object_of(store, track) for track in changed}:
            rows = store.rows(sql, thing, _NAMING)
            members = [self._tracks[row["id"]] for row in rows]
            backing: Counter[str] = Counter()
            for track in members:
                backing[track.label] += track.confidence**2 * track.qualities[0] ** 0.5
            best = max(members, key=lambda t: (backing[t.label], t.confidence), default=None)
            for row in rows:
                if best and row["votes"] != (votes := json.dumps(best.votes)):
                    name = {"label": best.label, "confidence": best.confidence, "votes": votes}
                    store.update("tracks", row["id"], name | {"revised": store.setting("ingest")})

    def _candidates(self, track_id: str, settled: float) -> Iterator[tuple[float, str, str]]:
        store = self._store
        ((shown, follows, linked_at),) = store.rows(
            "SELECT shown OR latent, follows, linked_at FROM tracks WHERE id = ?", track_id
        )
        if not shown:
            return
        track, own = self._tracks[track_id], stays.of_track(store, track_id)
        like = {"span": track.span, "ratio": self._config.size_ratio, "label": track.label}
        pairs = []
        if follows is None or (linked_at or 0) >= settled:
            rows = store.rows(_EARLIER, time=own[0].first_seen, settled=settled, **like)
            pairs += [(other, track_id) for (other,) in rows]
        for stay in own:
            if stay.gone_at is not None:
                rows = store.rows(_LATER, time=stay.last_seen, settled=settled, **like)
                pairs += [(track_id, other) for (other,) in rows]
        for leader, follower in pairs:
            # The thing may have shown a better side in an earlier place.
            new, earlier = self._tracks[follower], self._store.rows(_EARLIER_PLACES, id=leader)
            scores = [
                self._likeness(self._tracks[old], new) for (old,) in earlier if old != follower
            ]
            if score := max(filter(None, scores), default=None):
                way = float(np.linalg.norm(self._tracks[leader].low - new.low))
                yield score + 0.03 / (1 + way), leader, follower  # between twins, the shorter way

    def _likeness(self, a: Track, b: Track) -> float | None:
        """Higher for a likelier pair; None for two that cannot be one thing."""
        if not (a.shown or b.shown):
            return None
        config = self._config
        cosine = float((a.embeddings @ b.embeddings.T).max())
        named_alike = self._tracks.vocabulary.alike(a.label, b.label)
        gap = (
            0 if a.switches and b.switches else float(color_gap(a.colors[:, None], b.colors).min())
        )
        least = config.cosine_if_named_alike if named_alike else config.cosine
        # The back of a thing may look like nothing much, but keeps its size and colour.
        if min(a.confidence, b.confidence) < _UNSURE and gap < config.color_gap / 2:
            of_a_size = max(a.span, b.span) < config.size_ratio**0.6 * min(a.span, b.span)
            least = min(least, config.cosine_if_unnamed if of_a_size else least)
        score = cosine + 0.05 * named_alike - 0.002 * gap
        relit = (
            named_alike
            and gap_in_any_light(a.colors[:, None], b.colors).min() < config.color_gap / 2
        )
        return score if (gap <= config.color_gap or relit) and cosine >= least else None

    def _can_link(self, leader: str, follower: str) -> bool:
        """A thing is in one place at a time, and must be seen to have left it."""
        store = self._store
        objects = [chains.object_of(store, track) or track for track in (leader, follower)]
        if len(set(objects)) == 1 or store.value(
            "SELECT follows FROM tracks WHERE id = ?", follower
        ):
            return False
        if edits.tell_apart(store, leader, follower):
            return False
        both = sorted(
            (
                (stay, side)
                for side in objects
                for stay in stays.of_object(store, side, latent=True)
            ),
            key=lambda entry: entry[0].first_seen,
        )
        return all(
            side == other or (old.gone_at is not None and old.last_seen < new.first_seen)
            for (old, side), (new, other) in pairwise(both)
        )
