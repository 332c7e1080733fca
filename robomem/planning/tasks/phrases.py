"""What follows a verb: the things that it names, and the places that go with them."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

from robomem.errors import InputError
from robomem.perception.vocabulary import Vocabulary, plain
from robomem.planning.language.spoken import COUNTED, number
from robomem.planning.tasks.goal import State
from robomem.planning.tasks.lexicon import ADJECTIVES, CUTS, UNITS, is_a

Link: TypeAlias = Literal["to", "in", "on", "near", "from", "with"]

PRONOUN = "it|them|both|they|these|those|this|that"
DETERMINER = (
    rf"the|an?|some|any|my|our|your|this|that|these|those|all|every|each|both|another|\d+|{COUNTED}"
)

_SIDE = r"(?:far )?(?:left|right)(?: hand)?(?: side)?"
_LINKS: dict[Link, str] = {
    "near": rf"(?:(?:to|on|at) )?(?:the )?{_SIDE} of|in front of|across from|opposite|behind|"
    r"(?:right )?next to|close(?:st)? to|near(?:est)?(?: to)?|besides?|by|against|"
    r"under(?:neath)?|below|beneath|above|(?:in )?between",
    "from": r"(?:from|out of|out from|off of|off)(?: inside(?: of)?| in| on top of| on)?|"
    r"(?:that|which) (?:is|are|was|were)(?: \w+ing)? (?:on top of|on|in|inside|at)",
    "to": r"(?:over )?to|into|onto",
    "in": r"inside(?: of)?|within|in",
    "on": r"on top of|on|upon|atop|at",
    "with": r"(?:filled )?with|containing|using",
}
_LINK = re.compile("|".join(rf"\b(?P<{link}_>{words})(?= )" for link, words in _LINKS.items()))
_PART = re.compile(
    r"^(?:(?:the )?(?:(?:far|left|right|back|front|top|bottom|other|upper|lower) )*"
    r"(?:top|back|front|bottom|edge|side|corner|middle|cent(?:er|re)|end|lid|seat|surface|tank|"
    r"inside|arm|foot) of )+"
)
_ADDS_NOTHING = re.compile(
    r"( (?:with|containing) .+?) (?:(?:in|on|inside|inside of) (?:it|them)\b|inside(?= [io]n))|"
    rf" (?:to|on) the {_SIDE}(?=$| (?:in|on)\b)| across the room\b|"
    rf" in(?:to)? (?:half|(?:\w+ )?(?:{CUTS})s)\b"
)
_LOOSE_ENDS = re.compile(r"^(?:[ ,]|and\b)+|(?:[ ,]|\b(?:and|that is|which is))+$")
_SAID_TO_BE = re.compile(
    rf" (?:that|which) (?:is|are|was|were|(?:has|have|had) been) "
    rf"(?P<states>(?:(?:{'|'.join(ADJECTIVES)})\b(?: up| down| off)?(?: and)? ?)+)"
)
_HISTORY = re.compile(r" (?:that |which )?(?=(?:you|i|we) \w)")
_STRAY = re.compile(
    rf"\b(?:the|an?|my|your|{PRONOUN}|is|are|was|were|then|while|before|after|when|where|so)\b|,"
)
_AMOUNTS = {"both": 2, "couple": 2}
_MOST = 100


@dataclass(frozen=True)
class Named:
    """A noun phrase. `words` is a pronoun, or is empty for "a slice" and "another"."""

    words: str
    count: int = 1
    states: tuple[State, ...] = ()
    every: bool = False
    other: bool = False
    indefinite: bool = False


@dataclass(frozen=True)
class Place:
    """`said` is the preposition as it was typed, and `words` what follows it."""

    link: Link
    said: str
    words: str

    @property
    def noun(self) -> str:
        """Without its article, and without a part such as "the back of"."""
        words = _PART.sub("", self.words).replace("'s ", " ")
        words = re.sub(r"^(?:(?:one of|the|an?|my|our|your|this|that|same) )+", "", words)
        return re.split(r" of (?:the|an?) ", words)[0]

    @property
    def whole(self) -> str:
        """Such as "of the desk", for "the top drawer of the desk"."""
        return "".join(re.findall(r"\bof (?:the|an?) .+", _PART.sub("", self.words)))

    def __str__(self) -> str:
        return f"{self.said} {self.words}"


def split(rest: str) -> tuple[str, list[Place]]:
    """The verb's object, and each preposition with its own."""
    rest = _ADDS_NOTHING.sub(r"\1", rest)
    links = list(_LINK.finditer(rest))
    ends = [*(link.start() for link in links), len(rest)]
    places = []
    for link, end in zip(links, ends[1:], strict=True):
        kind = next(kind for kind in _LINKS if link[f"{kind}_"])
        if words := _LOOSE_ENDS.sub("", rest[link.end() : end]):
            places.append(Place(kind, link[0], words))
    return _LOOSE_ENDS.sub("", rest[: ends[0]]), places


def things(phrase: str, vocabulary: Vocabulary) -> list[Named]:
    """Of a list, such as "a cold, clean apple and two mugs"."""
    found: list[str] = []
    for part in re.split(r" (?:, and|and|,) ", phrase):
        last = found[-1].rpartition(" ")[2] if found else ""
        describes = last in ADJECTIVES or not (
            re.match(rf"(?:{DETERMINER}) ", part) or vocabulary.noun(last) or " " not in part
        )
        if found and describes:
            found[-1] += f" {'' if last in ADJECTIVES else 'and '}{part}"
        else:
            found.append(part)
    return [_named(part, vocabulary) for part in found]


def check_noun(words: str) -> str:
    """Refuse words that say more than a noun phrase does, since to drop them would mislead."""
    if _STRAY.search(_HISTORY.split(words)[0]) or not re.search(r"[^\W\d]", words):
        raise InputError(
            f'"{words}" cannot be read as a thing or a place.',
            'Give each thing to do its own clause, as in "Rinse the mug, then put it on the desk".',
        )
    return words


def _named(phrase: str, vocabulary: Vocabulary) -> Named:
    if re.fullmatch(rf"(?:(?:all|both) of )?(?:{PRONOUN})(?: both| all)?", phrase):
        return Named("it" if phrase in ("it", "this", "that") else "them")
    later: list[str] = []
    if said := _SAID_TO_BE.search(phrase):
        phrase, later = phrase[: said.start()] + phrase[said.end() :], said["states"].split()
    phrase, *history = _HISTORY.split(phrase, maxsplit=1)
    count, every, other, words = _amount(phrase.replace("-", " ").split())
    states, words = _states(words)
    states += [ADJECTIVES[word] for word in later if word in ADJECTIVES]
    if words[:2] == ["pair", "of"] and _singular(words[2:], vocabulary)[1]:
        count, words = 2, words[2:]
    noun, plural = _singular(words, vocabulary)
    if words in (["one"], ["ones"]) and not history:
        noun = ""
    noun, cut = _whole(noun, vocabulary)
    if cut:
        states.insert(0, "sliced")
    if noun:
        noun = check_noun(" ".join([noun, *history]))
    indefinite = bool(re.match(r"(?:an?|one) ", phrase))
    every = every or (plural and count is None and not cut)
    return Named(noun, count or 1 + every, tuple(dict.fromkeys(states)), every, other, indefinite)


def _amount(words: list[str]) -> tuple[int | None, bool, bool, list[str]]:
    """The number that the first words give, whether they mean all or others, and the rest."""
    count, every, other = None, False, False
    while words and re.fullmatch(rf"{DETERMINER}|of|couple|other|second|same|more", words[0]):
        if words[0] == "one" and len(words) == 1:
            break
        word, *words = words
        every |= word in ("all", "every", "each")
        other |= word in ("another", "other", "second", "more")
        if re.fullmatch(rf"\d+|{COUNTED}", word):
            count = count or number(word)  # the first, in "one of the two"
        count = _AMOUNTS.get(word, count)
    if count is not None and not 1 <= count <= _MOST:
        raise InputError(f"A count of {count} cannot be planned.", f"Ask for 1 to {_MOST} things.")
    return count, every and count is None, other, words


def _states(words: list[str]) -> tuple[list[State], list[str]]:
    """Those that the adjectives name, and the other words."""
    states, rest = list[State](), list[str]()
    for index, word in enumerate(words):
        if word in ADJECTIVES and " ".join(words[index:][:2]) not in ("hot dog", "hot sauce"):
            states.append(ADJECTIVES[word])
        elif not (word in ("up", "down", "off", "and") and words[index - 1] in ADJECTIVES):
            rest.append(word)
    return states, rest


def _singular(words: list[str], vocabulary: Vocabulary) -> tuple[str, bool]:
    """The phrase for one thing, and whether it named several. "Keys" are one thing."""
    if not words:
        return "", False
    head = words.index("of", 1) - 1 if "of" in words[1:] else len(words) - 1
    word, one = words[head], plain(words[head])
    entry = vocabulary[word]
    if one == word or "'" in word or (entry.name.endswith("s") and entry in vocabulary.entries):
        return " ".join(words), False
    one = word[:-1] if entry.name == word[:-1] else one
    return " ".join([*words[:head], one, *words[head + 1 :]]), True


def _whole(noun: str, vocabulary: Vocabulary) -> tuple[str, bool]:
    """The thing that a portion is of, and whether it has to be cut for that."""
    if portion := re.fullmatch(
        rf"(?P<before>.*?)\b(?P<unit>{CUTS}|{UNITS}) of (?:(?:the|an?) )?(?P<of>.+)", noun
    ):
        whole, unit = portion["before"] + portion["of"], portion["unit"]
    elif cut := re.fullmatch(rf"(.*?) ?\b({CUTS})\b ?(.*)", noun):
        whole, unit = f"{cut[1]} {cut[3]}".strip(), cut[2]
    else:
        return noun, False
    known = vocabulary.noun(whole)
    is_food = known is None or "food" in vocabulary[known].kinds
    may_be_cut = unit == "slice" or (is_food and not is_a("soap|paper|cloth", whole))
    return whole, is_a(CUTS, unit) and may_be_cut
