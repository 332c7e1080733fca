"""Noun phrases, with the places that go with them."""

import re

from robomem.planning.language.query import ANYTHING, Mention, Relation

VIEWPOINT = (
    r"(?:(?:to|on) the )?(?:left|right)(?: side)? of|behind|in front of|across(?: from)?|opposite"
)
"""Relations that depend on where one stands. In a description they count as "near"."""
_RELATIONS: dict[Relation, str] = {
    "between": r"(?:in )?between",
    "on": r"on top of|(?:at|in|on) the (?:cent(?:er|re)|middle) of|on|upon|atop",
    "near": r"near(?:est)?(?: to)?|next to|besides?|by|close(?:st)? to|against|around|at",
    "in": r"inside(?: of)?|within|in",
    "under": r"under(?:neath)?|below|beneath",
    "above": r"above|over",
}
RELATION = f"(?:{VIEWPOINT}|{'|'.join(_RELATIONS.values())})"
RESTS = (
    r"(?:(?:that|which) (?:is|are|was|were)|is|are|was|were|been|there|still|"
    r"(?:that |which )?(?:i|we|you) (?:put|left|placed|keep|saw)|located|placed|kept|put|"
    r"left(?! of| side)|stored|parked|displayed|present|available|visible|sitting|standing|lying|"
    r"laying|hanging|"
    r"drawn|written|hung|draped|mounted|attached|resting|right(?= next| by| be| above| under)|"
    r"directly|just|somewhere)"
)
"""Words between a thing and its place that add nothing."""

ROOM_NAME = r"(?:\w+ )?(?:\w*room|kitchen|office|hallway|garage)"
_OF_A_ROOM = rf"(?:of|to)(?= the {ROOM_NAME}$)"
_PLACED = re.compile(
    rf"(?P<thing>.+?)(?: {RESTS})* (?P<relation>{RELATION}|{_OF_A_ROOM}) (?P<anchor>.+)"
)
_ADDS_NOTHING = re.compile(
    r"( with .+) (?:on|in) (?:it|them)$|,? and(?= (?:near|next|on|in|under)\b)|"
    r" (?:closest|nearest) to it$| (?:to|on) the(?:ir)? (?:left|right)$|"
    r" that (?:just )?(?:arrived|came|was (?:being )?delivered)"
)
_ARTICLE = re.compile(
    r"^(?:(?:all|both|(?:one|most)(?= of)|of|the|an?|any|some|my|our|your|this|these|those|that) )+"
)
_ANYTHING = re.compile(r"\b(?:objects?|things?|items?|stuff|anything|something|everything)$")
_EVERYWHERE = re.compile(r"(?:here|room|house|home|flat|apartment|building|scene|map|place|total)")
_PRONOUNS = {"it": "it", "that": "it", "this": "it", "one": "it", "they": "them", "them": "them"}
_PREDICATES = (
    "clean|dirty|tidy|messy|full|empty|wet|dry|broken|flat|round|square|large|small|big|tall|long|"
    "safe to .+|alive|real|fresh|running|working|made|up|down|upright|straight|free|clear|ready"
)
# A phrase with one of these says more than a Mention can hold. Ignoring that gives wrong answers.
_BEYOND = re.compile(
    "|".join(
        (
            r"\b(?:i|we|you|he|she|me|us|it|them|they|that|which|who|when|where|while|if)\b",
            r"\b(?:is|are|was|were|be|been|being|do|does|did|has|have|had|will|getting)\b",
            r"\b(?:not|no|or|than|after|before|since|until|other|same|most|more|each|opposite)\b",
            r"\b(?:always|never|day|week|month|year|midnight|ago|earlier|back|then|too)$|^[\d/]+$",
            r"\w(?:al|ent|ous|ic|er|ite|ate|ful|ar|st)ly$",
            r"(?<= )(?:made|built) (?:of|from|out)\b",
            r"\b(?:kind|type|sort|shape of|images?|scene|can (?:be|go)|to(?! the \w))\b",
            r"\b(?!(?:with|of|for|from|to|about|along) )\w+ (?:the|my|an?)\b",  # after a verb
            r"(?:\w{3,}[^e]ed|\bused)(?: in$| up$| for| to|$)",
            rf"^(?:left|right)(?: side| from .+)?$|(?<= )(?:{_PREDICATES})$",
        )
    )
)


def mention(phrase: str) -> Mention | None:
    """None if the phrase is more than a description and a place."""
    phrase = _ARTICLE.sub("", _ADDS_NOTHING.sub(r"\1", phrase.strip(" ,")))
    if not (placed := _PLACED.fullmatch(phrase)):
        return _bare(phrase)
    thing, word, rest = _bare(placed["thing"]), placed["relation"], placed["anchor"]
    if re.search("cent|middle", word) and _EVERYWHERE.fullmatch(_ARTICLE.sub("", rest)):
        return None
    if thing is None or _EVERYWHERE.fullmatch(_ARTICLE.sub("", rest)):
        return thing
    if " besides " in rest:  # "on the bed besides the pillows" means "except"
        return None
    kinds = (kind for kind, words in _RELATIONS.items() if re.fullmatch(words, word))
    relation: Relation = next(kinds, "in" if word in ("of", "to") else "near")
    parts = [rest]
    if relation == "between":
        parts = rest.split(" and ", 1) if " and " in rest else [rest.replace("two ", "", 1)] * 2
    anchors = [anchor for part in parts if (anchor := mention(part))]
    if len(anchors) < len(parts):
        return None
    return Mention(words=thing.words, relation=relation, anchors=tuple(anchors))


def _bare(phrase: str) -> Mention | None:
    words = re.sub(rf"(?: {RESTS})+$", "", phrase)
    if words in _PRONOUNS:
        return Mention(words=_PRONOUNS[words])
    if _BEYOND.search(words) or not re.search(r"\w", words) or len(words) > 100:
        return None
    return Mention(words=_ANYTHING.sub(ANYTHING, words))
