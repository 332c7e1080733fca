"""An answer, and the words that answers share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeAlias

from robomem.memory.objects import Evidence, Match, Object
from robomem.planning.value import Option

Value: TypeAlias = bool | int | str | None

_BEST, _STEEPNESS = 0.97, 2  # set by the answers on development seeds


@dataclass(frozen=True)
class Answer:
    """The reply to a question, what it rests on, and what it took to give it.

    Attributes:
        answer: A sentence.
        value: A bool, a number or a string; None for "I don't know".
        confidence: From 0 to 1, by how well things match and how stale the evidence is.
        objects: Those that the answer is about, as of the time asked about.
        stopped_because: Why no more was recalled or looked at. docs/questions.md lists the reasons.
        steps: What the robot did to answer, as sentences.
        decisions: The options that were weighed before each action, best first.
        distance, images: Metres driven, and pictures shown to the VLM.
    """

    answer: str
    value: Value
    confidence: float
    objects: list[Object] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    stopped_because: str = "recalled"
    steps: list[str] = field(default_factory=list)
    decisions: list[list[Option]] = field(default_factory=list)
    distance: float = 0.0
    images: int = 0


def unknown(reason: str, stopped_because: str = "recalled") -> Answer:
    return Answer(f"I don't know: {reason}.", None, 0.0, stopped_because=stopped_because)


def trust(thing: Match) -> float:
    """The chance that a match is the thing that was meant, and is remembered rightly."""
    return _BEST * (1 - (1 - thing.score) ** _STEEPNESS)


def joined(parts: Iterable[str]) -> str:
    *first, last = [*parts] or ["nothing"]
    return f"{', '.join(first)} and {last}" if first else last


def listed(things: Sequence[Object]) -> str:
    """Such as "an apple, a mug (2) and a vase"."""
    return joined(
        ("" if is_plural(label) else "an " if label[0] in "aeiou" else "a ")
        + (f"{label} ({count})" if count > 1 else label)
        for label, count in Counter(thing.label for thing in things).items()
    )


def is_plural(label: str) -> bool:
    return label.endswith("s") and not label.endswith(("ss", "us"))


def called(thing: Object) -> str:
    return thing.name or f"the {thing.label}"


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]


def dated(time: datetime) -> str:
    return f"{time:%A %Y-%m-%d %H:%M}"


def lasting(seconds: float) -> str:
    units = ((86400, "day"), (3600, "hour"), (60, "minute"), (1, "second"))
    size, unit = next((pair for pair in units if seconds >= 2 * pair[0]), units[-1])
    return f"{int(seconds // size)} {unit}s"
