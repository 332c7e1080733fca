"""Drawing conclusions again, for the tracks that an update has touched and their neighbours."""

import math
from collections.abc import Collection, Sequence

from robomem.geometry import Vector, level_from_world
from robomem.memory import chains, containers, edits, evidence, states, stays
from robomem.memory.config import MemoryConfig
from robomem.memory.fragments import are_one
from robomem.memory.hindsight import Hindsight
from robomem.memory.identity import Identity
from robomem.memory.keyframes import Keyframes
from robomem.memory.rooms.update import update_rooms
from robomem.memory.store import Store
from robomem.memory.support import REACH, find_support
from robomem.memory.tracks import Track, Tracks
from robomem.perception.vocabulary import Vocabulary

_MOMENT = 60.0  # seconds within which an empty look at a piece of something may be noise
_PASSING = 10.0  # seconds for which someone may stand in a place that was empty
_LINKED = """SELECT latent, follows NOT NULL OR EXISTS (SELECT 1 FROM tracks WHERE follows = :id)
    FROM tracks WHERE id = :id"""
_NAMED = "SELECT 1 FROM tracks WHERE object = ? AND shown AND NOT latent"
_SET_DOWN = """SELECT 1 FROM grips WHERE track = :id
    UNION SELECT 1 FROM tracks WHERE id = :id AND support NOT NULL AND :again"""


class Conclusions:
    """The writer's side of a memory. Its methods run inside the caller's transaction."""

    def __init__(
        self, store: Store, up: Vector, vocabulary: Vocabulary, config: MemoryConfig
    ) -> None:
        self._store, self._config = store, config
        level = level_from_world(up)
        self.keyframes = Keyframes(store, level)
        self.tracks = Tracks(store, level, vocabulary, config.tracks)
        self.hindsight = Hindsight(store, self.keyframes, config.view, config.absence)
        self._identity = Identity(store, self.tracks, config.identity)

    def forget_cache(self) -> None:
        self.keyframes.forget_cache()
        self.tracks.forget_cache()

    def draw(
        self, time: float, reshaped: Collection[str], looked_for: Collection[str] = ()
    ) -> None:
        """`reshaped` tracks have been revised, and those `looked_for` only have other looks."""
        for track in (*reshaped, *looked_for):
            self._settle(track)
        for track in reshaped:
            self._take_back(self.tracks[self.tracks.current(track)], time)
            self._merge_around(self.tracks[self.tracks.current(track)], time)
        current = sorted({self.tracks.current(track) for track in reshaped})
        self.place_around(current, time)
        changed = {*current, *map(self.tracks.current, looked_for)}
        for track in sorted(changed):
            self._show(self.tracks[track], time)
        if changed:
            changed |= self._identity.relink(changed, time)
            for track in changed:
                self._show_if_latent(track)
            self._identity.share_names(changed)
            edits.apply(self._store, changed)

    def place_around(self, tracks: Collection[str], time: float) -> None:
        """Find again what these tracks and their neighbours are on or in."""
        around = {
            other.id
            for track in map(self.tracks.__getitem__, tracks)
            for other in self._neighbours(track, time, _reach(track))
        }
        for track in sorted(around):
            self._place(self.tracks[track], time)

    def update_rooms(self) -> None:
        update_rooms(self._store, self.keyframes, self.tracks.vocabulary, self._config.rooms)

    def _settle(self, track: str) -> None:
        stays.settle(self._store, track, self._config.absence.empty_looks)

    def _show(self, track: Track, time: float) -> None:
        """Settle whether a track counts as an object."""
        own = stays.of_track(self._store, track.id)
        changed = _came_or_went(own)
        whole = None
        if changed:
            neighbours = self._neighbours(track, time, _reach(track))
            whole = containers.find_whole(track, neighbours, self.tracks.vocabulary)
        real = not whole and not self._is_glimpse(track, own) and not self._is_phantom(track, own)
        latent = real and not track.shown and track.stands and track.role == "thing"
        self._store.update("tracks", track.id, {"part_of": whole and whole.id, "latent": latent})
        if not latent:
            self._set_shown(track.id, real and track.shown)

    def _show_if_latent(self, track: str) -> None:
        """What is a known thing moved, or has plainly come or gone, counts without a name."""
        ((latent, linked),) = self._store.rows(_LINKED, id=track)
        if latent:
            plain = len(self.tracks[track].boxes) > 1
            changed = _came_or_went(stays.of_track(self._store, track))
            self._set_shown(track, (linked and not self._flickers(track)) or (plain and changed))

    def _flickers(self, track: str) -> bool:
        """Whether all of a chain's tracks are unnamed, and were seen through a moment before."""
        thing = chains.object_of(self._store, track) or track
        return not self._store.value(_NAMED, thing) and all(
            s.empty_before is not None and s.first_seen - s.empty_before <= _MOMENT
            for s in stays.of_object(self._store, thing, latent=True)
        )

    def _set_shown(self, track: str, shown: bool) -> None:
        shown = shown or edits.vouch_for(self._store, track)
        sql = "UPDATE tracks SET shown = ?, revised = ? WHERE id = ? AND shown != ?"
        self._store.rows(sql, shown, self._store.setting("ingest"), track, shown)

    def _is_glimpse(self, track: Track, own: list[stays.Stay]) -> bool:
        """Seen for a few seconds and then gone: bad depth or a passer-by, not a removal.

        Furniture need not have come first: a chair's shiny legs give depth from one side only.
        """
        brief = _PASSING if track.role == "furniture" else 0
        return all(
            s.end - s.last_seen < _MOMENT
            and s.last_seen - s.first_seen <= (brief if s.empty_before is None else _PASSING)
            and not self._store.value(_SET_DOWN, id=s.track, again=s.last_seen > s.first_seen)
            for s in own
        )

    def _is_phantom(self, track: Track, own: list[stays.Stay]) -> bool:
        """A few stray readings in a detector's box, which were then seen through."""
        stray = track.span < 0.7 * self.tracks.vocabulary[track.label].size[0]
        # Or one poor outline of a part of something, which was missed a moment after it was met.
        part = len(track.boxes) == 1 and own[-1].end - own[-1].last_seen < _PASSING
        stray |= part and not track.stands and track.role == "thing"
        return (
            stray and not (track.stands and track.role == "thing") and own[-1].gone_at is not None
        )

    def _place(self, track: Track, time: float) -> None:
        store, support = self._store, find_support(track, self._neighbours(track, time))
        neighbours = self._neighbours(track, time, containers.LEAF) if track.role == "thing" else []
        if support and store.value("SELECT part_of FROM tracks WHERE id = ?", support.id):
            support = None
        last_seen = evidence.nearest_sighting(store, track.id, math.inf).time + _MOMENT
        opened = {
            other.id for other in neighbours if other.opens and self._is_open(other, last_seen)
        }
        container = containers.find_container(track, support, neighbours, opened)
        places = {"support": None if container else support, "container": container}
        store.update("tracks", track.id, {key: place and place.id for key, place in places.items()})
        if container and containers.outside(track, container) > 0:
            # Its place was empty while the drawer was shut, but it may well have been in there.
            evidence.withdraw_hindsight(store, track.id)
            self._settle(track.id)

    def _is_open(self, container: Track, time: float) -> bool:
        thing = chains.object_of(self._store, container.id) or container.id
        return states.state_at(self._store, thing, time).get("open", False)

    def _take_back(self, track: Track, time: float) -> None:
        """If hindsight finds a new track where and when a missing one was, they are one.

        It never left, unless it is a thing that shows plainly on a top and has been put back.
        """
        own = stays.of_track(self._store, track.id)[-1]
        vocabulary, config = self.tracks.vocabulary, self._config.fragments
        for other in self.tracks.within(track.low, track.high, own.first_seen):
            stay = stays.of_track(self._store, other.id)[-1]
            at_once = own.first_seen <= stay.last_seen and stay.end <= time and other is not track
            if (
                at_once
                and vocabulary.alike(track.label, other.label)
                and are_one(track, other, vocabulary, config)
            ):
                if not (track.stands and other.stands and time - stay.end > _MOMENT):
                    sql = "DELETE FROM looks WHERE track = ? AND NOT found AND first >= ?"
                    self._store.rows(sql, other.id, stay.gone_at)
                self._settle(self.tracks.merge(track.id, other.id).id)
                return

    def _merge_around(self, track: Track, time: float) -> None:
        for other in self._neighbours(track, time):
            if (
                other.id != track.id
                and (
                    are_one(track, other, self.tracks.vocabulary, self._config.fragments)
                    or edits.join(self._store, track, other, self._config.edits)
                )
                and not edits.tell_apart(self._store, track.id, other.id)
                and not (self._without(track, other) or self._without(other, track))
            ):
                merged = self.tracks.merge(track.id, other.id)
                self._settle(merged.id)
                self._merge_around(merged, time)
                return

    def _without(self, there: Track, absent: Track) -> bool:
        """Whether one was in its place at a time when the other's was empty."""
        return any(
            (b.gone_at is not None and a.last_seen >= b.gone_at > b.first_seen + _MOMENT)
            or (
                b.empty_before is not None
                and a.first_seen <= b.empty_before
                and a.first_seen < b.first_seen - _MOMENT
            )
            for a in stays.of_track(self._store, there.id)
            for b in stays.of_track(self._store, absent.id)
        )

    def _neighbours(self, track: Track, time: float, reach: float = REACH) -> list[Track]:
        return self.tracks.within(track.low - reach, track.high + reach, time)


def _reach(track: Track) -> float:
    """Metres round a track in which others may be on it, in it or a part of it."""
    return containers.LEAF if track.opens else REACH


def _came_or_went(own: Sequence[stays.Stay]) -> bool:
    came = any(s.empty_before and s.first_seen - s.empty_before > _MOMENT for s in own)
    return came or any(_MOMENT < s.end - s.first_seen < math.inf for s in own)
