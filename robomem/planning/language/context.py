"""What a question leaves to the one before it: "there", "then", "and the keys?"."""

import re
from dataclasses import dataclass

from robomem.memory.objects import Object
from robomem.planning.language.clauses import ASKS, clauses
from robomem.planning.language.grammar import parse
from robomem.planning.language.mentions import mention
from robomem.planning.language.query import Query
from robomem.planning.language.spans import on_the_same_day, without_time

_GOES_ON = re.compile(r"\W*(?:and|(?:and )?(?:what|how) about) ", re.IGNORECASE)
_THERE = re.compile(r"(?<!\bis )(?<!\bare )(?<!\bwas )(?<!\bwere )(?<!\bwill )\bthere\b(?!')")
_THEN = re.compile(r"\b(?:then|at that time)(?=\W*$)")
_PRONOUN = re.compile(r"\b(?:it|them|they)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Context:
    """What the last question and its answer were about.

    Attributes:
        query: The last that was understood.
        label, place: Of what its answer was about, such as "mug" and "on the desk".
        has_topic: Whether "it" can mean something. The memory's short-term set says what.
    """

    query: Query | None = None
    label: str = ""
    place: str = ""
    has_topic: bool = True

    def read(self, question: str) -> Query | None:
        if not (last := self.query):
            return parse(question)
        if (opening := _GOES_ON.match(question)) and (
            query := _like(last, question[opening.end() :])
        ):
            return query
        text = question.lower()
        if self.place and (_PRONOUN.search(text) or self.label in text):
            text = _THERE.sub(lambda _: self.place, text)
        if when := (last.time or "").removeprefix("coming "):
            text = _THEN.sub(lambda _: when, text)
        return parse(text) or parse(question)

    def after(self, question: str, query: Query | None, thing: Object | None) -> "Context":
        """`thing` is what the answer was about, as of the time asked about."""
        if thing is None:
            return self if _PRONOUN.search(question) else Context(query, has_topic=False)
        if self.place and thing.label == self.label and _THERE.search(question.lower()):
            return Context(query, self.label, self.place)
        holder = thing.inside or thing.on
        place = f"{'in' if thing.inside else 'on'} the {holder.label}" if holder else ""
        return Context(query, thing.label, place)


def _like(last: Query, words: str) -> Query | None:
    """The last query, with the thing, the place or the time that some words give."""
    text = " ".join(clauses(words))
    rest, time = without_time(text)
    if not text or re.match(rf"{ASKS} ", text) or (rest and last.kind == "visual"):
        return None
    thing = last.thing
    if rest:
        placed = (
            mention(f"{thing.words} {rest}") if not re.match(r"(?:the|my|an?) ", rest) else None
        )
        named = placed if placed and placed.words == thing.words else mention(rest)
        if named is None:
            return None
        if named.relation:
            thing = named
        elif last.kind == "which" and len(thing.anchors) == 1:
            thing = thing.model_copy(update={"anchors": (named,)})
        else:
            thing = thing.model_copy(update={"words": named.words})
    time = on_the_same_day(time, last.time or "") if time else last.time
    return last.model_copy(update={"thing": thing, "time": time})
