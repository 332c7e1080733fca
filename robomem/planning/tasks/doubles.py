"""Allowing for wrong labels: a second thing of a name, and a thing that has missed its own."""

from collections.abc import Sequence

from robomem.memory.appearance import votes_of
from robomem.memory.objects import Match
from robomem.planning.recall.scene import Scene

_CERTAIN = 0.97  # labels that are surer than this are right no more often
_ODDS = 3.0  # times those of another's label, from which that one is taken to be mistaken
_NEARLY = 0.8  # of the other's score, that the surer one must have
_RUNNER_UP = 0.05  # of a thing's votes, from which it may bear a name that it did not get


def look_alikes(scene: Scene, noun: str) -> list[Match]:
    """Small things that nearly got this name, the likeliest first: a "tomato" for "apple"."""
    vocabulary, matches = scene.memory.vocabulary, []
    name = vocabulary.noun(noun) or noun
    for thing in scene.present:
        if vocabulary[thing.label].role == "thing":
            votes = votes_of(scene.memory.store, thing.id)
            own = sum(share for label, share in votes.items() if vocabulary.covers(name, label))
            matches += [Match.of(thing, own)] if own > _RUNNER_UP else []
    return sorted(matches, key=lambda match: -match.score)


def outshone(scene: Scene, noun: str, things: Sequence[Match]) -> set[str]:
    """Those whose label is far less sure than another's same label, which fits about as well.

    Whoever says "the desk" takes it that there is one, which is evidence against a doubtful second.
    """
    present = [thing for thing in things if thing.status == "present"]
    if len(present) < 2:
        return set()
    odds = _odds(scene, noun, present)
    return {
        thing.id
        for thing in present
        for other in present
        if other.label == thing.label
        and odds[other.id] > _ODDS * odds[thing.id]
        and other.score > _NEARLY * thing.score
    }


def _odds(scene: Scene, noun: str, things: Sequence[Match]) -> dict[str, float]:
    """Furniture's confidence counts votes for "table" towards "desk", and so tells too little.

    Of two "kitchen cabinets", one of which has most votes for "cabinet", those votes decide.
    """
    store, vocabulary = scene.memory.store, scene.memory.vocabulary
    votes = {t.id: votes_of(store, t.id) for t in things if vocabulary[t.label].role != "thing"}
    said = vocabulary[noun].name
    leads = any(each and each.get(said) == max(each.values()) for each in votes.values())

    def sure(thing: Match) -> float:
        if thing.name:
            return 1.0
        if leads and (own := votes.get(thing.id)):
            return own.get(said, 0)
        return votes.get(thing.id, {}).get(thing.label, thing.confidence)

    chances = {thing.id: min(sure(thing), _CERTAIN) for thing in things}
    return {thing: chance / (1 - chance) for thing, chance in chances.items()}
