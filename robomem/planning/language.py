"""Questions in English, read into typed queries."""

import re
from dataclasses import dataclass
from typing import Literal

Kind = Literal["where", "count", "exists", "contents"]


@dataclass(frozen=True)
class Query:
    """`thing` is a noun phrase, and `on` what it must be on or in. "contents" has only `on`."""

    kind: Kind
    thing: str | None
    on: str | None = None
    relation: Literal["on", "in"] = "on"


_POLITE = re.compile(
    r"^(?:(?:hey|hi|ok|okay|robot|please|so|and|(?:can|could|would) you(?! (?:see|find))|"
    r"do you (?:know|remember)|tell me|show me|i wonder|i (?:want|need) to know|if|whether)\b,? ?)+"
)
_FILLER = re.compile(
    r"(?:,? (?:please|now|right now|currently|at the moment|located|here|around|anywhere|at|"
    r"in total|altogether|are there|there are|is there|there is|"
    r"(?:do|did|can|have) (?:you|we|i) (?:see|seen|have|count|know of)|"
    r"(?:are |is )?in (?:here|(?:the|this|my|our) (?:room|house|home|scene|map|place))))+$"
)
_ON = r"(?:sitting |standing |lying |placed |still )?(?:on top of|on|upon|inside|in)"
_WE = r"(?:i|we|you)"
_IS = r"(?: (?:is|are|stands|lies|sits|do you see|can you see))?(?: there)?"
_THING, _SUPPORT = r"(?P<thing>.+?)", r"(?P<on>.+)"
_PATTERNS: tuple[tuple[Kind, str], ...] = (
    ("contents", rf"(?:what|which)(?: (?:things|objects|items|stuff))?{_IS} {_ON} {_SUPPORT}"),
    ("count", rf"(?:how many|count(?: all)?|(?:what is )?the number of) {_THING}"),
    ("where", rf"where (?:is|are|(?:can|do|could|would) {_WE} (?:find|see)) {_THING}"),
    ("where", rf"where (?:did|have) {_WE} (?:last )?(?:seen?|leave|left|put) {_THING}(?: last)?"),
    ("where", rf"where {_THING} (?:is|are)"),
    ("where", rf"(?:(?:can|could) you )?(?:find|locate) {_THING}"),
    ("exists", rf"(?:is there|are there|there is|there are|have you seen) {_THING}"),
    ("exists", rf"(?:do|did|can) {_WE} (?:see|have) {_THING}"),
    ("exists", rf"(?:is|are) (?P<thing>.+? {_ON} .+)"),
)
_PLACE = re.compile(rf"{_THING}{_IS} {_ON} {_SUPPORT}")
_ARTICLE = re.compile(r"^(?:(?:all|of|the|a|an|any|some|my|our|your|this|that|still) )+")
# Words that ask for more than these four kinds can answer. Ignoring them would give wrong answers.
_BEYOND = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|earlier|before|after|usually|last|was|were|when|"
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|morning|afternoon|evening|"
    r"near|next to|beside|behind|under|below|above|between|inside|in|front of|by|left of|right of|"
    r"it|them|they|i|you|not|no|and|or|than|is|are|do|does|have|has)\b"
)


def parse(question: str) -> Query | None:
    """The query that a question asks; None if it is of another kind."""
    text = question.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    text = re.sub(r"\b(what|where|there)'?s\b", r"\1 is", " ".join(text.split()))
    text = _FILLER.sub("", _POLITE.sub("", text.strip(" ?.!")))
    for kind, pattern in _PATTERNS:
        if match := re.fullmatch(pattern, text):
            parts = match.groupdict()
            if "thing" in parts and (placed := _PLACE.fullmatch(parts["thing"])):
                parts = placed.groupdict()
            phrases = {part: _ARTICLE.sub("", phrase) for part, phrase in parts.items()}
            if not any(map(_BEYOND.search, phrases.values())):
                within = re.search(rf"\bin(side)? {re.escape(parts.get('on', '?'))}$", text)
                return Query(
                    kind, phrases.get("thing"), phrases.get("on"), "in" if within else "on"
                )
            return None
    return None
