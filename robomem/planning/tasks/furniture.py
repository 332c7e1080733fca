"""Which furniture a phrase means, in a memory whose labels and room names may be near misses."""

from collections.abc import Iterable, Iterator

from robomem.memory.appearance import votes_of
from robomem.memory.objects import Match, Object
from robomem.memory.rooms import RoomRef
from robomem.memory.rooms.naming import kind_scores
from robomem.perception.regions import extent
from robomem.perception.vocabulary import plain
from robomem.planning.language.query import Mention
from robomem.planning.recall.scene import Scene
from robomem.planning.tasks.lexicon import is_room

_ELSEWHERE = 0.3  # of the score of furniture that is not where it is said to be
_NEARLY = 0.02  # of its votes for the name, if its label has a word of that: "kitchen cabinet"
_AKIN = 0.15  # of its votes, for the name or for furniture of its sort and size, at least
_WIDER, _OTHER = 0.7, 0.35  # of those votes, as the score of a "table" or a "desk" for dining
_UNTOLD = 0.05  # of its votes for a sort of furniture, which say nothing against another sort
_PLAUSIBLE = 0.45  # of a room's best score as any kind, or of the best room's as this kind
_SWOLLEN = 0.15  # metres that noise and its neighbours may add to a remembered piece
_ASTRAY = 0.3  # of a near miss's rank, in a sort of room that the name does not suggest
_TELLING = 0.7  # the least score of a room as a kind: that of a nightstand for a bedroom


def furniture(scene: Scene, said: Mention) -> list[Match]:
    """The only piece of its name is meant wherever it is, but fits poorly, as it does not move."""
    labelled, near = _by_label(scene, said), _near_misses(scene, said.words)
    named = _of_its_size(scene, labelled)
    if said.relation is None:
        return _of_its_size(scene, scene.anchors(said.bare)) if named else near[:1]
    for rooms in _rooms_meant(scene, said.anchors[0].words):
        there = [[t for t in pieces if t.room in rooms] for pieces in (named, near, labelled)]
        called = [t for t in there[0] if _is_called(scene, t, said.words)]
        if found := called or there[0] or there[1][:1] or there[2]:
            return found
    if found := [t for t in scene.anchors(said) if t.id in {piece.id for piece in named + near}]:
        return found
    things, share = furniture(scene, said.bare), 1.0 if scene.obstacle(said) else _ELSEWHERE
    return [Match.of(thing, share * thing.score) for thing in things if len(things) == 1]


def _by_label(scene: Scene, said: Mention) -> list[Match]:
    vocabulary, words = scene.memory.vocabulary, said.words
    found = scene.subjects(said.bare)
    if not vocabulary.knows(words):
        return found
    return [thing for thing in found if thing.name or vocabulary.covers(words, thing.label)]


def _of_its_size(scene: Scene, pieces: list[Match]) -> list[Match]:
    """A "nightstand" a metre wide is misnamed, and is passed over if there is another."""
    return [t for t in pieces if t.name or _may_be(scene, t, [t.label], _SWOLLEN)] or pieces


def _may_be(scene: Scene, thing: Object, labels: Iterable[str], slack: float = 0.0) -> list[str]:
    """The labels that it is not too large for."""
    size = extent(scene.points(thing)) - slack
    return [label for label in labels if size <= scene.memory.vocabulary[label].size[1]]


def _votes_left(scene: Scene, thing: Object) -> tuple[dict[str, float], float]:
    """Its votes for names that it is not too large for, and their share of all."""
    votes = votes_of(scene.memory.store, thing.id)
    left = {label: votes[label] for label in _may_be(scene, thing, votes)}
    return left, sum(left.values()) / (sum(votes.values()) or 1)


def _is_called(scene: Scene, thing: Match, words: str) -> bool:
    return plain(words) in scene.memory.vocabulary[thing.label].synonyms


def _near_misses(scene: Scene, words: str) -> list[Match]:
    """Furniture with another label, by its votes for this name and for others of its group."""
    vocabulary, matches = scene.memory.vocabulary, []
    name = vocabulary.noun(words) or words
    group = vocabulary[name]
    for thing in scene.present:
        if vocabulary[thing.label].role == "thing" or vocabulary.covers(name, thing.label):
            continue
        votes, left = _votes_left(scene, thing)
        own = sum(share for label, share in votes.items() if vocabulary.covers(name, label))
        akin = sum(
            share
            for label, share in votes.items()
            if (entry := vocabulary[label]).size == group.size and entry.kinds & group.kinds
        )
        related = vocabulary.alike(name, thing.label) or {*name.split()} & {*thing.label.split()}
        of_its_group = group.role == "furniture" and akin > _AKIN * left
        if own > (_NEARLY if related else _AKIN) * left or of_its_group:
            by_group = akin * (_WIDER if vocabulary.is_wider(thing.label, name) else _OTHER)
            by_group *= _of_this_sort(scene, thing, name, votes)
            by_name = left * own / max(*votes.values(), own)
            matches.append(Match.of(thing, max(by_name, by_group)))
    return sorted(matches, key=lambda m: -m.score * (_ASTRAY if _is_astray(scene, name, m) else 1))


def _is_astray(scene: Scene, name: str, thing: Object) -> bool:
    """Whether a name tells of one sort of room, and a piece stands in another."""
    kinds = kind_scores({name: 1.0}, scene.memory.vocabulary)
    here = kinds.get(_kind_of(thing.room)) if thing.room else None
    return here == 0 and max(kinds.values()) >= _TELLING


def _kind_of(room: RoomRef) -> str:
    return room.name.rstrip(" 0123456789")


def _of_this_sort(scene: Scene, thing: Object, name: str, votes: dict[str, float]) -> float:
    """Of a "table", how much of its votes for sorts of table go to sorts of this one's size."""
    vocabulary = scene.memory.vocabulary
    if not vocabulary.is_wider(thing.label, name):
        return 1.0
    sorts = {label: votes[label] for label in votes if vocabulary.is_wider(thing.label, label)}
    alike = sum(sorts[label] for label in sorts if vocabulary[label].size == vocabulary[name].size)
    return (alike + _UNTOLD) / (sum(sorts.values()) + _UNTOLD)


def _rooms_meant(scene: Scene, words: str) -> Iterator[list[RoomRef]]:
    """Those that clearly bear the name; all that do; those whose contents nearly gave it; and, if
    none bears it, those whose contents gave them no name, or one that fits another far better."""
    scores = {}
    for room in scene.memory.rooms.all():
        contents = {t.label: t.confidence for t in scene.present if t.room == room.ref}
        scores[room.ref] = kind_scores(contents, scene.memory.vocabulary)
    kind, named = plain(words), [room.ref for room in scene.rooms(words)]
    best = max((scores[room].get(kind, 0) for room in named), default=0)
    yield [room for room in named if scores[room].get(kind, 0) >= _PLAUSIBLE * best]
    yield named
    yield [
        room
        for room, kinds in scores.items()
        if kinds.get(kind, 0) >= max(_TELLING, _PLAUSIBLE * max(kinds.values()))
    ]
    if is_room(words) and not named:
        yield [room for room in scores if _kind_of(room) == "room"]
        yield [room for room in scores if _is_outdone(room, scores)]


def _is_outdone(room: RoomRef, scores: dict[RoomRef, dict[str, float]]) -> bool:
    kind = _kind_of(room)
    best = max(kinds.get(kind, 0) for kinds in scores.values())
    return scores[room].get(kind, 0) < _PLAUSIBLE * best
