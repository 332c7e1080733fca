"""Moves: a track that has gone, and a look-alike in another place or time, are one object."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from pydantic import Field

from robomem.memory import chains, edits, stays
from robomem.memory.likeness import LikenessConfig, at_most, likeness
from robomem.memory.store import Store
from robomem.memory.tracks import Track, Tracks
from robomem.settings import Settings

_SAME_SPOT = 0.15  # metres
_RETURN, _NEXT_TO = 1.5, 1.5  # nats for going back to a former place, and for a very short way
_FAIR_SHARE = 0.2  # of the time in which a thing left, from which the timing of a move is no odder
_TWINS = 4.0  # nats: the most that looks can say against the timing, since there are twins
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
    ORDER BY t.number DESC LIMIT 6"""


class IdentityConfig(Settings):
    likeness: LikenessConfig = LikenessConfig()
    size_ratio: float = Field(2.0, gt=1)
    """The most by which their sizes may differ."""
    coincidence: float = Field(2.5, ge=0)
    """Nats for a move, if a thing came while one that is surely of its name went."""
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
            if (score := self._score(leader, self._tracks[follower])) is not None:
                yield score, leader, follower

    def _score(self, leader: str, new: Track) -> float | None:
        """Higher for a likelier pair; None for two that are not one thing."""
        # The thing may have shown a better side in an earlier place.
        places = [old for (old,) in self._store.rows(_EARLIER_PLACES, id=leader) if old != new.id]
        vocabulary, config = self._tracks.vocabulary, self._config.likeness
        hopeless = -self._config.coincidence - _RETURN
        if all(at_most(self._tracks.looks(old), new, config) <= hopeless for old in places):
            return None
        earlier = [self._tracks[old] for old in places]
        odds = max((likeness(old, new, vocabulary, config) for old in earlier), default=-math.inf)
        # Only where things tend to go tells twins apart.
        ways = [math.dist(old.middle, new.middle) for old in (self._tracks[leader], *earlier)]
        came = stays.of_track(self._store, new.id)[0]
        before = [s for s in stays.of_track(self._store, leader) if s.last_seen < came.first_seen]
        if before and (left := before[-1]).gone_at is not None:
            if came.empty_before is None:
                odds = min(odds, _timing(left.last_seen, left.gone_at, came.first_seen))
            elif came.empty_before < left.gone_at and ways[0] > _SAME_SPOT:
                named = vocabulary.agreement(self._tracks[leader].votes, new.votes)
                odds += self._config.coincidence * named
        odds += _RETURN * (min(ways) < _SAME_SPOT)
        return odds + _NEXT_TO / (1 + ways[0]) if odds > 0 else None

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


def _timing(last_seen: float, gone_at: float, discovered: float) -> float:
    """The most odds for a follower that was discovered right after the leader's last sighting.

    It may have stood there all along, while the leader had much longer in which to leave.
    """
    share = (discovered - last_seen) / max(gone_at - last_seen, 1e-3)
    return _TWINS + math.log(share / _FAIR_SHARE) if share < _FAIR_SHARE else math.inf
