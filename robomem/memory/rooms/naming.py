"""A room's kind from its contents, and a name that no other room has."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain, count

import yaml

from robomem.memory.rooms.config import RoomConfig
from robomem.perception.vocabulary import Vocabulary, plain
from robomem.resources import ASSETS

_SURE = 0.5  # the confidence from which a label carries its full weight


def room_kind(
    contents: Mapping[str, float],
    width: float,
    doorways: int,
    vocabulary: Vocabulary,
    config: RoomConfig,
) -> str:
    """Such as "kitchen", or "room" when unsure. `contents` has each label's best confidence."""
    scores = kind_scores(contents, vocabulary)
    (best, kind), (second, _), *_ = sorted(zip(scores.values(), scores, strict=True), reverse=True)
    if best >= config.min_score and best - second >= config.min_lead:
        return kind
    return "hallway" if width < config.hallway_width and doorways > 1 else "room"


def kind_scores(contents: Mapping[str, float], vocabulary: Vocabulary) -> dict[str, float]:
    """How strongly a room's contents suggest each kind of room."""
    names = _names(vocabulary)
    present: dict[str, float] = {}
    for label, confidence in contents.items():
        entry = vocabulary[label]
        for word in {plain(entry.name), *(entry.kinds - names)}:  # a "pet bed" is no "bed"
            present[word] = max(present.get(word, 0), min(1, confidence / _SURE))
    return {
        kind: sum(weight * present.get(word, 0) for word, weight in weights.items())
        for kind, weights in _suggestions().items()
    }


def distinct_names(kinds: Sequence[str], given: Sequence[str | None]) -> list[str]:
    """Each room's given name, or else its kind: "bedroom", "bedroom 2" and so on, in order."""
    taken = {name_key(name) for name in given if name}
    names = []
    for kind, name in zip(kinds, given, strict=True):
        numbered = chain([kind], (f"{kind} {number}" for number in count(2)))
        names.append(name or next(text for text in numbered if name_key(text) not in taken))
        taken.add(name_key(names[-1]))
    return names


def name_key(name: str) -> str:
    """What two ways to write one name share: "The Living-Room" and "living room"."""
    return plain(name).replace(" ", "").replace("_", "") or name


@cache
def _names(vocabulary: Vocabulary) -> set[str]:
    return {plain(entry.name) for entry in vocabulary.entries}


@cache
def _suggestions() -> dict[str, dict[str, float]]:
    table = yaml.safe_load((ASSETS / "rooms.yaml").read_bytes())
    return {
        kind: {plain(word): weight for weight, words in groups.items() for word in words}
        for kind, groups in table.items()
    }
