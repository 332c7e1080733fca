"""From what was typed to orders: one verb each, with the words that follow it."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import takewhile
from typing import get_args

from robomem.errors import InputError
from robomem.planning.language.clauses import ASKS
from robomem.planning.language.spoken import COUNTED
from robomem.planning.tasks.goal import State
from robomem.planning.tasks.lexicon import (
    ADJECTIVES,
    CUTS,
    NOT_ONLY_VERBS,
    VERBS,
    Act,
    verb_of,
)
from robomem.planning.tasks.phrases import DETERMINER, PRONOUN

EXAMPLE = 'Say what is to be done, as in "Put two clean mugs on the desk".'

_LONGEST = 1000  # characters
_TREATED = "|".join(ADJECTIVES)
_SPELLINGS = {
    r"[\"()]|\b(?:please|kindly|carefully|gently|quickly|thanks|thank you|for me|again)\b": " ",
    r"\b(?:can|could|would|will) you\b|\bi(?: want| need| would like|'d like) you to\b": " ",
    r"^\W*(?:(?:hey|hi|hello|ok|okay|robot)\b\W*)+": "",
    r"^\W*i(?: want| need| would like|'d like)(?! to)\b": "bring me",
    r"&|\bplus\b|\bas well as\b|\b(?:along|together) with\b": " and ",
    r"\b(?:followed by|prior to|in order to|so you can|and also|next(?! to)|afterwards?)\b": ",",
    r"\b(?:first|finally|now|lastly)\b(?= *(?:,|$))|^ *(?:first|now)\b": " ",
    r"\b(?:to be|and (?:then )?(?=placed|stored)) ?(?:placed|put|stored|kept)\b": ", put it",
    rf",? \b(?:after|once|when) (?:it is|it's|it has been|they are|being) ({_TREATED})\b": (
        r" that is \1"
    ),
    r"\bget ([\w ]+?) wet\b": r"wet \1",
    r"\bwith ((?:an?|the) [\w ]+?) in (?:your )?hand\b": r"while holding \1",
    r"\bsame ([\w ]+?) as\b": r"\1 near",
    r"\b(second|third) (?:from|to) (?:the )?(?:top|bottom|left|right)\b": r"\1",
    r"\buse (?:an?|the) \w+(?: \w+)? to\b": ",",
    r",? one (?:at a time|by one),?": " ",
    rf"^(?=(?:an?|\d+|{COUNTED}|cold|hot|heated|cooked|chilled|sliced|washed) )": "put ",
    r"\bpickup\b": "pick up",
    r"\bzero\b": "0",
    r"\b(in|on) to\b": r"\1to",
    r"\bin side\b": "inside",
    r"\bontop\b|\bon (?:the )?top(?= the\b)": "on top of",
    r"\b(put|place|set) in (?=on\b|in\b)": r"\1 it ",
    r"\b(the|a|in|on|to|of) +\1\b": r"\1",
    r"[.;:!?]+|,": " , ",
}
_JOINS = {",", "and", "then", "while", "before", "after", "to"}
_UNSURE = re.compile(
    r"\b(?:not|never|no|without|except|unless|if|whether|or|until|instead|but)\b|n't\b|\bdont\b"
)
_LATER = re.compile(
    r"\b(?:tomorrow|tonight|later|(?:this|every|in the) (?:morning|afternoon|evening)|every day|"
    r"at (?:noon|midnight|\w+(?: , \d\d)? ?(?:[ap]m|o'clock)(?<![a-z][ap]m))|"
    r"in (?:an?|\w+) (?:second|minute|hour)s?(?= *(?:,|$)))\b"
)
_BEGINS_AN_OBJECT = re.compile(rf"{DETERMINER}|{PRONOUN}|up|off|down|on")
_GOES_ON = re.compile(r"(?:back )?(?:in|into|on|onto|to)")


@dataclass(frozen=True)
class Order:
    act: Act
    verb: str
    rest: str

    def refusal(self, problem: str) -> InputError:
        return InputError(f'"{self}" {problem}.', EXAMPLE)

    def __str__(self) -> str:
        return f"{self.verb} {self.rest}".strip()


def orders(instruction: str) -> list[Order]:
    words = _words(instruction)
    found: list[tuple[str, list[str]]] = []
    so_far: list[str] | None = None
    for index, word in enumerate(words):
        join = words[index - 1] if index else ","
        if join in _JOINS and (verb := _verb_at(words, index, so_far)):
            comes_first = join == "while" and VERBS[verb] == "take"  # as in "while holding"
            found.insert(len(found) - comes_first, (verb, so_far := []))
        elif so_far and join in (",", "then") and _moves_on(words[index:], so_far):
            found.append(("put", so_far := ["it", word]))
        elif so_far and join in (",", "and", "then") and _goes_elsewhere(words[index:], so_far):
            found.append(_elided(*found[-1], word))
            so_far = found[-1][1]
        elif so_far is not None:
            so_far.append(word)
        elif word not in _JOINS:
            raise _no_verb(instruction, word)
    if not found:
        raise InputError("The instruction is empty.", EXAMPLE)
    return [Order(VERBS[verb], verb, " ".join(_trimmed(rest))) for verb, rest in found]


def _words(instruction: str) -> list[str]:
    if len(instruction) > _LONGEST:
        raise InputError(f"The instruction has over {_LONGEST} characters.", "Give it in parts.")
    text = " ".join(instruction.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split())
    for pattern, spelling in _SPELLINGS.items():
        text = re.sub(pattern, spelling, text)
    if unsure := _UNSURE.search(text):
        word = "not" if unsure[0] == "n't" else unsure[0]
        raise InputError(
            f'The instruction has "{word}". Conditions, choices and exceptions are not planned.',
            EXAMPLE,
        )
    if later := _LATER.search(text):
        cause = f'The instruction has "{later[0]}". Nothing is planned for another time.'
        raise InputError(cause, "Give it when it is to be done.")
    return text.split()


def _verb_at(words: list[str], index: int, so_far: list[str] | None) -> str | None:
    """Of a word that follows a comma or a conjunction. `so_far` is the order that it may end."""
    word, following = words[index], "".join(words[index + 1 : index + 2])
    verb = verb_of(word)
    if so_far is None or verb is None:
        return verb
    if (word, following) in (("close", "to"), ("cutting", "board"), ("hand", "towel")):
        return None
    if _BEGINS_AN_OBJECT.fullmatch(following) or word in VERBS.keys() - NOT_ONLY_VERBS:
        return verb
    before = _trimmed(so_far)
    if following == "of" or (before and before[-1] in ADJECTIVES):  # as in "a cold, clean apple"
        return None
    is_a_thing = word in ("microwave", "trash", "switch") or re.fullmatch(CUTS, following)
    return None if words[index - 1] == "to" and is_a_thing else verb


def _moves_on(words: list[str], so_far: list[str]) -> bool:
    """Whether "then to the sink" gives a second place, with the verb left out."""
    elliptic = words[0] in ("to", "back") or so_far[-1] == "then"
    has_place = any(_GOES_ON.fullmatch(word) for word in so_far)
    return elliptic and has_place and bool(_GOES_ON.match(" ".join(words)))


def _goes_elsewhere(words: list[str], so_far: list[str]) -> bool:
    """Whether "and the mug on the shelf" gives another thing and its place."""
    clause = takewhile(lambda word: word not in (",", "and", "then"), words)
    return (
        bool(re.fullmatch(DETERMINER, words[0]))
        and all(any(map(_GOES_ON.fullmatch, part)) for part in (so_far, clause))
        and not {"between", "by", "near", "next", "with"} & {*so_far}
    )


def _elided(verb: str, rest: list[str], word: str) -> tuple[str, list[str]]:
    """The start of an order that leaves out its verb, after one with this verb and these words."""
    if VERBS[verb] == "turn":
        return verb, [*[each for each in rest if each in ("on", "off")][:1], word]
    return verb if VERBS[verb] in get_args(State) else "put", [word]


def _trimmed(words: list[str]) -> list[str]:
    while words and words[-1] in _JOINS:
        words = words[:-1]
    return words


def _no_verb(instruction: str, word: str) -> InputError:
    if re.fullmatch(ASKS, word):
        return InputError(f'"{instruction.strip()}" is a question.', "Use `robomem ask`.")
    guess = "".join(f'Did you mean "{near}"? ' for near in get_close_matches(word, VERBS, 1, 0.8))
    return InputError(
        f'The instruction begins with "{word}", which names no skill.',
        f"{guess}A robot can fetch, put, open, close, switch, clean, heat, cool and slice things.",
    )
