"""Seeded questions about a home's week, each with the test that its answer must pass."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise, takewhile

import numpy as np

from robomem.perception.vocabulary import Vocabulary
from robomem.planning.recall.answer import Answer, Value
from robomem.world import TrueObject
from robomem_sim.home.catalog import SMALL
from robomem_sim.suites.appearance import MATERIALS
from robomem_sim.suites.change_scores import MIN_MOVE
from robomem_sim.suites.matching import is_at, pair
from robomem_sim.suites.quiz_truth import Moment, Truths, UnfitError

KINDS = "past", "present", "pasts", "past_present", "future", "visual"
_TRIES = 300
_VISIT = 3600  # seconds within which two times are of one patrol


@dataclass(frozen=True)
class Question:
    """
    Attributes:
        today: What a robot with no memory can ask in its place, if anything.
        top: For "where", the label of what the thing is on.
        shown_by: What must be looked at to be sure; empty if nothing, and None if everything.
    """

    text: str
    expected: Value
    is_right: Callable[[Answer], bool]
    today: str | None = None
    top: str | None = None
    shown_by: Sequence[TrueObject] | None = ()
    kind: str = ""


class Quiz:
    """A question about the past is about what a patrol of that time could have seen."""

    def __init__(self, truths: Truths, vocabulary: Vocabulary) -> None:
        self._truths, self._vocabulary, self._pick = truths, vocabulary, truths.pick
        self._restless = self._yes = False

    def questions(self) -> Iterator[Question]:
        """Eight of each kind, and four visual ones. A form that finds no fit is replaced."""
        facts = [self._where] * 3 + [self._is_on, self._state, self._which]
        forms: dict[str, Sequence[Callable[[str], Question]]] = {
            "past": [*facts, self._room, self._is_on],
            "present": [*facts[:3], *facts[4:], self._exists, self._count, self._color],
            "pasts": [self._usually, self._ever, self._moved] * 2 + [self._times, self._last_seen],
            "past_present": [self._still] * 4 + [self._moved] * 3 + [self._how_long],
            "future": [self._where] * 5 + [self._is_on] * 2 + [self._room],
            "visual": [self._material] * 4,
        }
        asked = set()
        for kind, makers in forms.items():
            for number, make in enumerate(makers):
                self._restless, self._yes = number % 2 == 0, self._truths.toss()
                for attempt in range(3 * _TRIES):
                    self._restless &= attempt < _TRIES
                    self._yes = self._yes if attempt < _TRIES else self._truths.toss()
                    try:
                        question = (make if attempt < 2 * _TRIES else makers[0])(kind)
                    except UnfitError:
                        continue
                    if question.text not in asked:
                        asked.add(question.text)
                        yield replace(question, kind=kind)
                        break

    def _moment(self, kind: str) -> tuple[Moment, str]:
        truths = self._truths
        if kind == "past":
            return truths.patrols[day := truths.day()], f" {truths.when(day)}"
        if kind == "future":
            then = self._pick(truths.tomorrow)
            return then, f" tomorrow at {(then.date.hour - 1) % 12 + 1} {then.date:%p}".lower()
        return truths.now, self._pick(("", " now", " right now"))

    def _where(self, kind: str) -> Question:
        (then, when), thing = self._moment(kind), self._thing()
        forms = {
            "past": (
                "Where was the {}{}?",
                "Where did I leave my {}{}?",
                "Where did you see the {}{}?",
            ),
            "present": ("Where is the {}{}?", "Where's my {}{}?", "Can you find the {}{}?"),
            "future": ("Where will the {} be{}?", "Where is my {} likely to be{}?"),
        }
        question = _place(self._pick(forms[kind]).format(thing.label, when), then.top_of(thing.id))
        shown_by = [then.shown(thing.id)] * (kind == "present")
        return replace(question, today=f"Where is the {thing.label}?", shown_by=shown_by)

    def _room(self, kind: str) -> Question:
        (then, when), thing = self._moment(kind), self._thing()
        form = (
            "Which room was the {} in{}?" if kind == "past" else "Which room will the {} be in{}?"
        )
        room, today = then.shown(thing.id).room, f"Which room is the {thing.label} in?"
        return Question(
            form.format(thing.label, when),
            room,
            lambda answer: str(answer.value).rstrip(" 0123456789") == room,
            today,
        )

    def _is_on(self, kind: str) -> Question:
        (then, when), thing = self._moment(kind), self._thing()
        top = self._some_top(thing)
        words = thing.label, self._truths.called(top), when
        form = "Was the {} on {}{}?" if kind == "past" else "Will the {} be on {}{}?"
        today = "Is the {} on {}?".format(*words)
        return self._whether(form.format(*words), then.is_on(thing.id, top), today)

    def _state(self, kind: str) -> Question:
        then, when = self._moment(kind)
        thing = then.shown(self._pick([name for name, t in then.things.items() if t.state]))
        ((state, value),), name = thing.state.items(), self._truths.called(thing)
        text = f"{'Was' if kind == 'past' else 'Is'} {name} {state}{when}?"
        question = self._whether(text, value, f"Is {name} {state}?")
        return replace(question, shown_by=[thing] * (kind == "present"))

    def _which(self, kind: str) -> Question:
        (then, when), top = self._moment(kind), self._truths.top()
        things, name = [t for t in then.things.values() if t.on == top.id], self._truths.called(top)

        def is_right(answer: Answer) -> bool:
            told = answer.objects
            named = [
                self._vocabulary.covers(things[i].label, told[j].label)
                for i, j in pair(things, told).items()
            ]
            return answer.value is not None and sum(named) == len(things) == len(told)

        return Question(
            f"What {'was' if kind == 'past' else 'is'} on {name}{when}?",
            ", ".join(thing.label for thing in things) or "nothing",
            is_right,
            f"What is on {name}?",
            shown_by=[top] * (kind == "present"),
        )

    def _exists(self, _: str) -> Question:
        now = self._truths.now
        label = self._thing().label if self._truths.toss() else self._pick(list(SMALL))
        there = [now.shown(name) for name, thing in now.things.items() if thing.label == label]
        text = self._pick(("Is there a {} anywhere?", "Do we have a {}?")).format(label)
        return replace(self._whether(text, bool(there), text), shown_by=there[:1] or None)

    def _count(self, _: str) -> Question:
        truths = self._truths
        things = self._pick([same for same in truths.by_label.values() if len(same) > 1])
        count = len([truths.now.shown(t.id) for t in things if t.id in truths.now.things])
        label = things[0].label
        text = f"How many {label}{'es' if label.endswith(('x', 'ch', 's')) else 's'} are there?"
        return replace(_value(text, count, text), shown_by=None)

    def _color(self, _: str) -> Question:
        thing = self._truths.now.shown(self._pick(list(self._truths.colors)))
        text = f"What colour is {self._truths.called(thing)}?"
        return _value(text, self._truths.colors[thing.id], text)

    def _material(self, _: str) -> Question:
        thing = self._truths.now.shown(self._pick(list(self._truths.materials)))
        if thing.label == "sink":  # mostly the cupboard under it
            raise UnfitError
        material = self._pick(MATERIALS)
        text = f"Is {self._truths.called(thing)} made of {material}?"
        return self._whether(text, self._truths.materials[thing.id] == material, text)

    def _usually(self, _: str) -> Question:
        thing, patrols = self._thing(), self._truths.patrols
        tops = Counter(p.things[thing.id].on for p in patrols if thing.id in p.things)
        top, count = self._pick(tops.most_common(1))
        if top is None or 2 * count <= len(patrols):
            raise UnfitError
        text = self._pick(("Where is the {} usually?", "Where do I normally keep my {}?"))
        question = _place(text.format(thing.label), self._truths.cast[top])
        return replace(question, today=f"Where is the {thing.label}?")

    def _ever(self, _: str) -> Question:
        thing = self._thing()
        top, truths = self._some_top(thing), self._truths
        words, ever = (
            (thing.label, truths.called(top)),
            [p.is_on(thing.id, top) for p in truths.patrols],
        )
        if truths.now.is_on(thing.id, top) and not any(ever):
            raise UnfitError
        text = self._pick(("Has the {} ever been on {}?", "Was the {} ever on {}?"))
        return self._whether(text.format(*words), any(ever), "Is the {} on {}?".format(*words))

    def _moved(self, kind: str) -> Question:
        truths, thing, day = self._truths, self._thing(), self._truths.day()
        if kind == "pasts":
            last = self._pick(range(day + 1, len(truths.patrols)))
            days = f"between {truths.weekday(day)} and {truths.weekday(last)}"
            moves = _moves(thing, truths.patrols[day : last + 1])
            return self._whether(f"Did the {thing.label} move {days}?", moves > 0)
        moves = _moves(thing, [*truths.patrols[day:], truths.now])
        text = f"Has the {thing.label} moved since {truths.weekday(day)}?"
        known = _moves(thing, truths.patrols[day:]) > 0
        last_place = truths.patrols[-1].shown(thing.id)
        return replace(self._whether(text, moves > 0), shown_by=[last_place] * (not known))

    def _times(self, _: str) -> Question:
        thing, patrols = self._thing(), self._truths.patrols
        text = f"How many times did the {thing.label} move last week?"
        return _value(text, _moves(thing, patrols))

    def _last_seen(self, _: str) -> Question:
        thing, truths = self._thing(), self._truths
        top = self._some_top(thing)
        last = self._pick([p for p in truths.patrols if p.is_on(thing.id, top)][-1:])

        def is_right(answer: Answer) -> bool:
            told = datetime.fromisoformat(answer.value) if isinstance(answer.value, str) else None
            return told is not None and abs(told.timestamp() - last.time) < _VISIT

        text = f"When did you last see the {thing.label} on {truths.called(top)}?"
        return Question(text, last.date.isoformat(), is_right)

    def _still(self, _: str) -> Question:
        thing, truths = self._thing(), self._truths
        top = truths.patrols[-1].top_of(thing.id)
        words = thing.label, truths.called(top)
        text = self._pick(("Is the {} still on {}?", "Is my {} still sitting on {}?"))
        today = "Is the {} on {}?".format(*words)
        question = self._whether(text.format(*words), truths.now.is_on(thing.id, top), today)
        return replace(question, shown_by=[top])

    def _how_long(self, _: str) -> Question:
        thing, truths = self._thing(), self._truths
        top = truths.now.top_of(thing.id)
        run = [*takewhile(lambda p: p.is_on(thing.id, top), reversed(truths.patrols))]
        seconds = round(truths.now.time - self._pick(run[-1:]).time)
        return Question(
            f"How long has the {thing.label} been on {truths.called(top)}?",
            seconds,
            lambda answer: isinstance(answer.value, int) and abs(answer.value - seconds) < _VISIT,
            shown_by=[top],
        )

    def _thing(self) -> TrueObject:
        return self._truths.small_thing(self._restless)

    def _some_top(self, thing: TrueObject) -> TrueObject:
        """As often as not, one that the thing has been on."""
        truths = self._truths
        return self._pick(truths.patrols).top_of(thing.id) if truths.toss() else truths.top()

    def _whether(self, text: str, true: bool, today: str | None = None) -> Question:
        """The answer was drawn before the question, so that guessing gains nothing."""
        if true != self._yes:
            raise UnfitError
        return _value(text, true, today)


def _value(text: str, value: Value, today: str | None = None) -> Question:
    def is_right(answer: Answer) -> bool:
        return (answer.value, type(answer.value)) == (value, type(value))

    return Question(text, value, is_right, today)


def _place(text: str, top: TrueObject) -> Question:
    def is_right(answer: Answer) -> bool:
        """One place is named, and its position is over the true furniture."""
        if answer.value is None or "," in str(answer.value).split("(")[0]:
            return False
        return is_at(top, (*answer.objects[0].position[:2], top.position[2]))

    return Question(text, f"on the {top.label}", is_right, top=top.label)


def _moves(thing: TrueObject, moments: Sequence[Moment]) -> int:
    """Of a thing that is in the open throughout, and is never just nudged."""
    places = [moment.shown(thing.id).position for moment in moments]
    ways = np.array([math.dist(*both) for both in pairwise(places)])
    if ((ways > 0) & (ways < MIN_MOVE)).any():
        raise UnfitError
    return int(np.count_nonzero(ways))
