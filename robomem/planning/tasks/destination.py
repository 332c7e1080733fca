"""Which of an order's places is where a thing goes, and which say where it is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from robomem.errors import InputError
from robomem.planning.tasks.goal import ASIDE, FORMER, START, USUAL, Goal, Relation
from robomem.planning.tasks.lexicon import encloses, in_or_on, is_a, is_room, is_vessel
from robomem.planning.tasks.orders import Order
from robomem.planning.tasks.phrases import Place, check_noun, split

_SPOTS = {
    USUAL: r" ?\b(?:(?:to|in) )?(?:where (?:it|they) (?:usually|normally|belongs?|goes|go|lives?)\b"
    r"(?: is| are| goes| go)?|(?:its|their|the) (?:usual|normal|proper) (?:place|spot)s?)",
    FORMER: r" ?\b(?:(?:to|in) )?(?:where (?:it was|they were|you (?:found|got) (?:it|them))"
    r"(?: before| from)?|(?:its|their|the) (?:original |old |former )?(?:place|spot)s?\b)",
    START: r" ?\b(?:next to|near|by|beside|in front of) (?:me|us)\b",
}


@dataclass(frozen=True)
class Move:
    """Where an order sends its thing.

    Attributes:
        source: Where the thing is said to be.
        contents: What it is said to be "with".
        onward: Of "on a plate in the fridge": the plate's own goal.
    """

    relation: Relation | None = None
    target: str | None = None
    target_place: str | None = None
    source: str | None = None
    contents: str = ""
    onward: Goal | None = None


def move_of(order: Order, places: Sequence[Place]) -> Move:
    contents = ""
    if places and places[0].link == "with":
        contents, places = places[0].words, places[1:]
    index = _destination(order, places)
    if index is None:
        return Move(source=locate(places), contents=contents)
    before, chosen, after = list(places[:index]), places[index], list(places[index + 1 :])
    if before and before[0].link == "near" and chosen.link == "on":
        before, after = [], [*before, *after]
    if "from" in (links := [place.link for place in after]):
        before, after = before + after[links.index("from") :], after[: links.index("from")]
    target, onward = _target(chosen), None
    if is_vessel(target) and after and after[0].link in ("in", "on") and not is_room(after[0].noun):
        further, *rest = after
        onward = Goal(target, 1, (), _relation(further), _target(further), None, locate(rest))
        after = []
    within = str(chosen) if "between" in chosen.said else chosen.whole
    detail = " ".join(filter(None, (within, locate(after)))) or None
    return Move(_relation(chosen), target, detail, locate(before), contents, onward)


def without_spot(order: Order) -> tuple[str, str | None]:
    """The order's words, and the target that they imply if they name none."""
    rest = order.rest
    for spot, pattern in _SPOTS.items():
        if re.search(pattern, rest):
            return re.sub(pattern, "", rest), spot
    away = re.search(r"\b(?:away|out$)|^out\b", rest)
    if order.act == "discard" or (away and order.verb in ("throw", "toss")):
        named = re.search(r"\b(?:in|into) ", rest)
        return rest if named else f"{rest} in the trash can".replace(" out in ", " in "), None
    if order.verb in ("tidy", "store", "stow") or "away" in rest.split():
        return rest, USUAL
    if order.act == "return" or "back" in rest.split():
        return rest, FORMER
    if order.verb in ("bring", "fetch") or is_for_me(order):
        return rest, START
    return rest, ASIDE if order.act == "put" and "down" in rest.split() else None


def is_for_me(order: Order) -> bool:
    return bool(re.search(r"\b(?:me|us|here)\b", order.rest))


def way_to(spot: str | None, source: str | None) -> Move:
    """To a target that is no thing. "Back" is to the top or container that was named, if any."""
    if spot is None:
        return Move("held")
    if spot == FORMER and source and (places := split(f"it {source}")[1]):
        first, *rest = places
        if first.link in ("in", "on"):
            return Move(_relation(first), first.noun, locate(rest))
    return Move("near" if spot == START else "on" if spot == ASIDE else "in", spot)


def locate(places: Sequence[Place]) -> str | None:
    """Some places as one description: "from the fridge" becomes "in the fridge"."""
    for place in places:
        check_noun(place.noun.split(" and the ")[0] if "between" in place.said else place.noun)
    return (
        " ".join(
            f"{in_or_on(place.noun)} {place.words}" if place.link == "from" else str(place)
            for place in places
        )
        or None
    )


def _destination(order: Order, places: Sequence[Place]) -> int | None:
    """Of "put the mug on the desk in the sink", the desk cannot be in the sink."""
    links = [place.link for place in places]
    if "to" in links:
        return links.index("to")
    if order.act == "take" or is_for_me(order):
        return None
    possible = [i for i, link in enumerate(links) if link in ("in", "on", "near")]
    solid = [i for i in possible if links[i] != "near" and not is_room(places[i].noun)]
    if not solid:
        return next(iter(possible), None)
    first = places[solid[0]]
    if first.link == "on" and not is_vessel(first.noun) and not is_a("shelf|rack", first.noun):
        inside = (i for i in solid[1:] if links[i] == "in" and encloses(places[i].noun))
        return next(inside, solid[0])
    return solid[0]


def _relation(place: Place) -> Relation:
    if place.link == "near":
        return "near"
    if place.link == "in" or place.said == "into":
        return "in"
    return "on" if place.link == "on" or place.said == "onto" else in_or_on(place.noun)


def _target(place: Place) -> str:
    if "between" in place.said:
        return check_noun(place.noun.split(" and ")[0])
    if " and " in place.noun and not place.noun.split(" and ")[1].count(" "):
        raise InputError(f'"{place}" is not one place.', "Give each thing one place to go.")
    return check_noun(place.noun)
