"""Telling a second thing of a name from something that has been given that name by mistake."""

from collections.abc import Sequence

from robomem.memory.appearance import votes_of
from robomem.memory.objects import Match
from robomem.planning.recall.scene import Scene

_CERTAIN = 0.97  # labels that are surer than this are right no more often
_ODDS = 3.0  # times those of another's label, from which that one is taken to be mistaken
_NEARLY = 0.8  # of the other's score, that the surer one must have


def outshone(scene: Scene, things: Sequence[Match]) -> set[str]:
    """Those whose label is far less sure than another's same label, which fits about as well.

    Whoever says "the desk" takes it that there is one, which is evidence against a doubtful second.
    """
    present = [thing for thing in things if thing.status == "present"]
    if len(present) < 2:
        return set()
    odds = {thing.id: _odds(scene, thing) for thing in present}
    return {
        thing.id
        for thing in present
        for other in present
        if other.label == thing.label
        and odds[other.id] > _ODDS * odds[thing.id]
        and other.score > _NEARLY * thing.score
    }


def _odds(scene: Scene, thing: Match) -> float:
    """Furniture's confidence counts votes for "table" towards "desk", and so tells too little."""
    sure = 1.0 if thing.name else thing.confidence
    if scene.memory.vocabulary[thing.label].role != "thing" and not thing.name:
        sure = votes_of(scene.memory.store, thing.id).get(thing.label, sure)
    sure = min(sure, _CERTAIN)
    return sure / (1 - sure)
