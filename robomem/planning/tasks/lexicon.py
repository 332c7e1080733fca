"""The words of instructions, and what a household knows of the things that they name."""

import re
from typing import Literal, TypeAlias

from robomem.perception.vocabulary import plain
from robomem.planning.language.mentions import ROOM_NAME
from robomem.planning.tasks.goal import State

Act: TypeAlias = (
    Literal["put", "take", "bring", "return", "discard", "show", "turn", "find", "go"] | State
)

_VERBS: dict[Act, str] = {
    "put": "put place set lay leave drop store stow stash keep position deposit insert stick add "
    "serve hang stack arrange load pack sit throw toss move relocate transfer shift",
    "take": "take pick grab get fetch retrieve collect gather hold carry lift remove obtain",
    "bring": "bring deliver transport give hand",
    "return": "return replace tidy",
    "discard": "discard dispose trash",
    "show": "examine inspect look view read",
    "find": "find locate",
    "go": "go walk drive",
    "turn": "turn switch",
    "clean": "clean wash rinse wet scrub soak dampen",
    "hot": "heat reheat warm cook microwave toast bake boil roast",
    "cold": "cool chill refrigerate freeze",
    "sliced": "slice cut chop dice",
    "open": "open",
    "closed": "close shut",
}
VERBS: dict[str, Act] = {verb: act for act, verbs in _VERBS.items() for verb in verbs.split()}
NOT_ONLY_VERBS = {
    *("place", "set", "store", "stick", "stack", "pack", "drop", "hand", "trash", "switch"),
    *("clean", "wet", "warm", "microwave", "toast", "cool", "slice", "cut", "open", "close"),
}

_ADJECTIVES: dict[State, str] = {
    "clean": "clean cleaned washed rinsed wet wetted damp dampened soaked scrubbed",
    "hot": "hot heated reheated warm warmed cooked microwaved toasted baked boiled roasted",
    "cold": "cold cool cooled chilled chill refrigerated frozen",
    "sliced": "sliced cut chopped diced",
}
ADJECTIVES = {word: state for state, words in _ADJECTIVES.items() for word in words.split()}
CUTS = "slice|piece|section|wedge|chunk|half|part"
"""Parts of a food."""
UNITS = "set|head|pair|roll|ring|bunch|loaf"
"""Words by which one thing is counted: a "set of keys" is the keys."""

APPLIANCES: dict[State, str] = {
    "clean": "sink|basin|faucet|tap|water",
    "hot": "microwave|oven|stove|toaster",
    "cold": "fridge|refrigerator|freezer",
}
"""What brings each state about. The first is the one that a plan uses."""
_SHUT = (
    "fridge|refrigerator|freezer|microwave|oven|dishwasher|washing machine|washer|dryer|"
    "drawer|cabinet|cupboard|wardrobe|closet|locker|safe"
)
_HOLLOW = "sink|basin|tub|bathtub|bath|bin|trash|garbage|can|wastebasket|hamper"
_DEEP = "bowl|cup|mug|glass|pot|saucepan|pan|skillet|box|basket|bucket|bag|jar|container|crate"
_FLAT = "plate|tray|dish|platter|cutting board"


def verb_of(word: str) -> str | None:
    """The verb that a word is, or is the gerund of."""
    stem = word.removesuffix("ing")
    forms = (word,) if stem == word else (word, stem, f"{stem}e", stem[:-1])
    return next((form for form in forms if form in VERBS), None)


def is_a(nouns: str, phrase: str) -> bool:
    """Whether a phrase's noun is one of some, which are parted by "|"."""
    return bool(re.search(rf"\b(?:{nouns})$", plain(phrase.split(" of ")[0])))


def shuts(phrase: str) -> bool:
    return is_a(_SHUT, phrase)


def encloses(phrase: str) -> bool:
    """Of furniture: whether things go in it and not on it."""
    return is_a(f"{_SHUT}|{_HOLLOW}", phrase)


def is_vessel(phrase: str) -> bool:
    """Whether it is carried with things in it or on it."""
    return is_a(f"{_DEEP}|{_FLAT}", phrase)


def is_room(phrase: str) -> bool:
    return is_a(f"{ROOM_NAME}|corner", phrase)


def in_or_on(phrase: str) -> Literal["in", "on"]:
    return "in" if encloses(phrase) or is_room(phrase) or is_a(_DEEP, phrase) else "on"
