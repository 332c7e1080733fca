"""From an instruction's orders to its goals."""

import re
from dataclasses import replace

from robomem.errors import InputError
from robomem.perception.vocabulary import Vocabulary
from robomem.planning.tasks.agenda import Agenda
from robomem.planning.tasks.destination import locate, move_of, without_spot
from robomem.planning.tasks.goal import EARLIER, Goal, State
from robomem.planning.tasks.lexicon import APPLIANCES, is_a, is_vessel, shuts
from robomem.planning.tasks.orders import EXAMPLE, Order, orders
from robomem.planning.tasks.phrases import Named, Place, split, things

_PARTICLE = re.compile(
    r"^(?:(?:up|down|off|out|away|back|of|at|me|us)\b ?)+| (?:out|off)$| to (?:me|us)\b|"
    r"(?<!the)(?<! to)(?<! on) (?:up|down|away|back|over|here)\b(?! of\b)"
)
_LIGHT = re.compile(
    r" (?:under|by|in|with|near|using|beneath|underneath)(?: the light (?:of|from))? (?:an? |the )?"
    r"(?:lit )?(?=(?:\w+ ){0,3}(?:lamp|light)\b)"
)
_SWITCH = re.compile(r"^(?:on|off)\b| (?:on|off)(?=$| (?:in|on|by|near)\b)")
_ASIDE = re.compile(r"(?:to the )?(?:left|right|around)\b")


def read(instruction: str, vocabulary: Vocabulary, *, in_conversation: bool = False) -> list[Goal]:
    """Raises `InputError` for an instruction that it cannot read whole.

    `in_conversation`, it may begin with "it" or "them", which is then a goal's object.
    """
    reader = _Reader(vocabulary, in_conversation)
    for order in orders(instruction):
        reader.take(order)
    if reader.waiting or not (goals := reader.agenda.finished()):
        raise InputError("The instruction leaves nothing to be done to a thing.", EXAMPLE)
    return goals


class _Reader:
    def __init__(self, vocabulary: Vocabulary, in_conversation: bool) -> None:
        self._vocabulary, self.agenda = vocabulary, Agenda(in_conversation)
        self._in_conversation = in_conversation
        self.waiting: list[State] = []
        """Of "heat and chill a potato", whose first verb has no object."""
        self._device: str | None = None
        """What "it" means, if it is opened or switched, or if something is put in it."""

    def take(self, order: Order) -> None:
        """Where to walk and turn is passed over, as the robot finds its own way."""
        match order.act:
            case "open" | "closed":
                self._operate(order.rest, order.act)
            case "turn" if re.search(r"\b(?:on and off|off and (?:back )?on)\b", order.rest):
                raise InputError(f'"{order}" is two orders.', 'Say "turn it on, then turn it off".')
            case "turn" if switch := _SWITCH.search(order.rest):
                rest = _SWITCH.sub("", order.rest, count=1).strip()
                self._operate(rest, "on" if switch[0].strip() == "on" else "off")
            case "turn" if not _ASIDE.match(order.rest):
                raise order.refusal("does not say on or off")
            case "show":  # to look at a thing by a light is to hold it while the light is on
                thing, *light = _LIGHT.split(order.rest, maxsplit=1)
                self._move(Order("take", order.verb, thing))
                for lamp in light:
                    self._operate(lamp.removesuffix(" light"), "on")
            case "find":
                phrase, places = _parts(order.rest)
                self.agenda.name(self._things(phrase), locate(places))
            case "sliced" | "clean" | "hot" | "cold":
                self._treat(order, order.act)
            case "put" | "take" | "bring" | "return" | "discard":
                self._move(order)

    def _operate(self, rest: str, state: State) -> None:
        phrase, places = split(rest)
        states, self.waiting = (*self.waiting, state), []
        if not (phrase or self._device or self.agenda.topic):
            self.waiting = list(states)
            return
        for thing in self._things(phrase):
            words = thing.words
            if words in ("it", "them", "") or (words == "door" and self._device):
                words = self._device or self.agenda.goals[self.agenda.name([thing], None)[0]].object
            goal = Goal(words, thing.count, states, None, None, locate(places), None, thing.every)
            self.agenda.goals.append(goal)
            self._device = words

    def _treat(self, order: Order, state: State) -> None:
        phrase, places = _parts(order.rest)
        states, self.waiting = [*self.waiting, state], []
        if not (phrase or self.agenda.topic):
            self.waiting = states
            return
        tool = APPLIANCES.get(state, "knife")
        places = [place for place in places if place.link == "from" or not is_a(tool, place.noun)]
        if onto := [place for place in places if place.link == "to"]:
            raise order.refusal(f'cannot be done "{onto[0]}"')
        for index in self.agenda.name(self._things(phrase), locate(places)):
            self.agenda.treat(index, states)

    def _move(self, order: Order) -> None:
        agenda, (rest, spot) = self.agenda, without_spot(order)
        phrase, places = _parts(rest)
        if order.verb == "tidy" and not phrase:
            raise order.refusal("does not say what")
        move = move_of(order, [self._resolved(place) for place in places])
        if not (move.relation or spot or order.act == "take" or order.verb == "move"):
            raise order.refusal("does not say where")
        if order.verb in ("give", "hand") and move.target:
            raise order.refusal("needs the robot to know a person, and it only finds things")
        subjects = agenda.name(self._things(phrase), move.source)
        if move.contents:
            agenda.fill(subjects[-1], self._things(move.contents), move.contents)
        agenda.topic = [agenda.move(index, move, spot) for index in subjects]
        agenda.goals += filter(None, [move.onward])
        if move.target and shuts(move.target):
            self._device = move.target

    def _things(self, phrase: str) -> list[Named]:
        return things(phrase or "it", self._vocabulary)

    def _resolved(self, place: Place) -> Place:
        if place.words not in ("it", "them", "there"):
            return place
        last = self.agenda.goals[self.agenda.topic[-1]] if self.agenda.topic else None
        vessel = last.object if last and is_vessel(last.object) else None
        beside = last.object if last and place.link == "near" and place.words != "there" else None
        words = beside or vessel or self._device or (last and (last.target or last.object))
        if not words and self._in_conversation and place.words == "it":
            return replace(place, words=EARLIER)
        if not words:
            raise InputError(f'Nothing is named that "{place.words}" could mean.', "Name it.")
        return replace(place, words=f"the {words}")


def _parts(rest: str) -> tuple[str, list[Place]]:
    return split(_PARTICLE.sub(" ", rest).strip())
