"""The forms that questions take. The first that fits a clause, with a usable noun phrase, wins."""

import re
from itertools import pairwise
from typing import Any

from robomem.memory.appearance import COLORS
from robomem.planning.language.clauses import ASKS, AUXILIARY, clauses
from robomem.planning.language.mentions import RELATION, RESTS, ROOM_NAME, VIEWPOINT, mention
from robomem.planning.language.query import ANYTHING, PRONOUNS, Event, Kind, Query
from robomem.planning.language.spans import without_time
from robomem.planning.language.spoken import COUNTED, number

_LONGEST = 300  # characters of a clause
_EVENTS: dict[Event, str] = {
    "moved": r"moved?|touch(?:ed)?|changed? places?|shifted|been misplaced",
    "appeared": r"appear(?:ed)?|arrived?|(?:get|got) here|(?:show|turn)(?:ed|n)? up|new|"
    r"added|delivered|c[ao]me back",
    "disappeared": r"disappear(?:ed)?|vanish(?:ed)?|(?:go|gone|went) missing|missing|gone|"
    r"taken?(?: away)?|removed?",
    "open": r"open(?:ed)?|ajar",
    "closed": r"closed?|shut",
    "on": r"(?:(?:turn|switch|power)(?:ed)? )?on|lit",
    "off": r"(?:(?:turn|switch|power)(?:ed)? )?off",
    "seen": r"seen|spotted",
}
_STATE = "|".join(_EVENTS[state] for state in ("open", "closed", "on", "off"))
_EVENT = rf"(?P<event>{'|'.join(_EVENTS.values())}|changed?|different|happen(?:ed)?)"
_BE = r"(?:is|are|was|were)"
_WHO = (
    r"(?:i|we|you|he|she|they|someone|somebody|anyone|anybody|(?:the|my|our) \w+|\w+s|mum|mom|dad)"
)
_PUT = (
    r"(?:seen?|saw|spot(?:ted)?|leave|left|put|placed?|keep|kept|park(?:ed)?|stored?|set|"
    r"drop(?:ped)?|hid(?:e|den)?|moved?|find|found)"
)
_HAVE = r"(?:(?:do|did|have) (?:you|we|i) (?:seen?|have|got|count|know of|own)|can (?:you|i) see)"
_THING, _PLACE = r"(?P<thing>.+?)", rf"(?:(?: {RESTS})* (?P<place>{RELATION} .+))"
_ROOM = r"(?:in )?(?:what|which) rooms?"
_A_ROOM = rf"(?:the|my|our) {ROOM_NAME}"
_WHERE = r"(?:where(?:abouts)?|(?:(?:in|on) )?(?:what|which) (?:place|spot|aisle|shelf|area|floor))"
_WHEN = r"(?:when|(?:at )?what time|(?:on )?(?:what|which) day|how long ago|when was the last time)"
_WHICH = r"(?:what|which|list)(?: (?:kind|sort|type)s? of)?"
_WHAT_HAS = rf"(?:what|which)(?: things| objects| items)?(?: {AUXILIARY}| been| got)*"
_MODAL = r"(?:can|could|would|will|might|should)"
_DID = rf"(?:has|have|did|{_BE})"
_IN_STATE = rf"(?P<event>{_STATE})(?P<either> o[rf] (?:{_STATE}))?"


def _whereabouts(kind: Kind, asks: str) -> list[tuple[Kind, str]]:
    ends = r"(?: (?:be|been|gone?|end(?:ed)? up|got to|seen|moved(?: to)?|to|found|in|at|on))*"
    return [
        (kind, rf"{asks} (?:(?:did|do|does|have|has) )?{_WHO} {_PUT} {_THING}{ends}"),
        (
            kind,
            rf"{asks} {_MODAL} {_WHO} (?:find|look for|(?<=you )see) {_THING}",
        ),
        (kind, rf"{asks} (?:{_BE}|has|have|will|might|could|would) {_THING}{ends}"),
        (kind, rf"{asks} (?:did|does|do) {_THING} (?:go|end up|get to|move to|live|belong|sit)"),
        (kind, rf"{asks} (?:did|has|have) {_THING} (?:moved?|come) from"),
        (kind, rf"{asks} {_THING} (?:{_BE}|went|will be|might be|has gone){ends}"),
    ]


_FORMS: list[tuple[Kind, str]] = [
    ("room", rf"{_ROOM} (?:has|holds|contains) {_THING}(?: in it)?"),
    ("where", rf"(?!where){_WHERE} (?:has|holds) {_THING}(?: (?:on|in) it)?"),
    *_whereabouts("room", _ROOM),
    *_whereabouts("where", _WHERE),
    ("room", rf"{_BE} {_THING} in {_A_ROOM} or (?:in )?{_A_ROOM}"),
    ("where", rf"{_BE} {_THING} (?:on|in) (?:the|my) [\w ]+ or (?:(?:on|in) )?(?:the|my) [\w ]+"),
    ("where", rf"(?:find|locate|look for|search for|point me to|seen|lost) {_THING}"),
    ("where", rf"(?:what is )?(?:the )?(?:location|position|whereabouts) of {_THING}"),
    ("exists", rf"(?:got|(?=any )(?!any changes)) ?{_THING}"),
    ("color", rf"(?:what|which) colors? {_BE} {_THING}"),
    ("color", rf"(?:(?:what|which) {_BE} )?(?:the )?(?:\w+ ){{0,2}}colors? o[fn] {_THING}"),
    ("color", rf"(?:what|which) colors? {_THING} (?:{_BE}|{_HAVE}){_PLACE}?"),
    ("color", rf"{_BE} {_THING} (?P<text>{'|'.join(COLORS)})"),
    ("count", rf"how many {_THING} {_BE}(?: still)? {_IN_STATE}"),
    ("count", rf"how many {_THING} (?:{_BE}|have gone) (?P<event>missing|gone)"),
    ("which", rf"{_WHICH} {_THING} {_BE}(?: still)? {_IN_STATE}"),
    ("times", rf"how (?:many times|often) {AUXILIARY} {_THING}(?: been| get)? {_EVENT}"),
    ("count", rf"(?:how many|count|(?:what is )?the number of) {_THING}(?: {_HAVE})?{_PLACE}?"),
    ("duration", rf"(?:for )?how long (?:has|have|was|were) {_THING}(?: been)? {_EVENT}(?: for)?"),
    ("duration", rf"(?:for )?how long (?:has|have) {_THING} been{_PLACE}?(?: {RESTS}| for)*"),
    ("duration", rf"(?:for )?how long (?:was|were|did) {_THING}(?: stay| sit| lie)?{_PLACE}"),
    ("when", rf"{_WHEN} (?:(?:did|have) )?{_WHO} (?P<event>seen?|saw|notice|spot|have) {_THING}"),
    ("when", rf"{_WHEN} (?:did )?{_WHO} {_EVENT} {_THING}"),
    ("when", rf"(?:since )?{_WHEN} (?:{AUXILIARY} )?{_THING}(?: been| be| get| was)? {_EVENT}"),
    ("when", rf"{_WHEN} did {_WHO} (?P<event>put|place|leave) {_THING}{_PLACE}"),
    ("when", rf"{_WHEN} {_BE} {_THING}{_PLACE}"),
    ("changes", rf"{_WHAT_HAS} (?!on$|off$){_EVENT}"),
    ("changes", rf"{_WHAT_HAS} (?!on |off ){_EVENT}{_PLACE}"),
    ("changes", rf"what(?: has)? happened (?:to|with) {_THING}"),
    ("changes", rf"(?:(?:were|are) there any|any|list(?: the)?) changes{_PLACE}?"),
    ("stayed", rf"(?:has|have|did) {_THING} (?:remain|stay)(?:ed)?(?: put| there)?{_PLACE}?"),
    ("same", rf"{_BE} {_THING}(?: {RESTS})* (?:in|at) the same (?:place|spot)(?: as(?: it was)?)?"),
    ("same", rf"{_BE} {_THING}(?: still| back)* where \w+ (?:{_BE}|left \w+|belongs?)"),
    ("state", rf"{_BE} {_THING}(?: still| left| fully)* {_IN_STATE}(?: (?P<place>in .+))?"),
    ("state", rf"(?:did|have) {_WHO} (?P<event>closed?|shut|(?:turn|switch)(?:ed)? off) {_THING}"),
    ("state", rf"(?:did|have) {_WHO} (?:turn|switch)(?:ed)? {_THING} (?P<event>off)"),
    ("state", rf"(?:has|have) {_THING} been (?P<event>open|on|off)"),
    ("happened", rf"{_DID} {_THING}(?: been)? (?P<event>moved?) (?P<way>from|to) (?P<place>.+)"),
    ("state", rf"(?:did|have) {_WHO} (?:leave|left) {_THING} {_IN_STATE}"),
    (
        "happened",
        rf"(?:has|have|did) {_WHO} (?!seen|on |off ){_EVENT} (?P<thing>(?:the|my|our|it)\b.*)",
    ),
    ("happened", rf"{_DID} {_THING}(?: been| get)? (?!seen|on\b){_EVENT}{_PLACE}?"),
    ("exists", rf"(?:{_BE} there|{_HAVE}|will there be) {_THING}"),
    ("exists", rf"(?:did|have) {_WHO} (?:leave|left|put) {_THING}{_PLACE}"),
    ("exists", rf"(?:{_BE}|will) {_THING}(?: still| be)*(?:{_PLACE}| there| around| back)"),
    ("exists", rf"(?:has|have) {_THING} been{_PLACE}"),
    ("which", rf"what(?: {RESTS}| can be (?:found|seen)| {_HAVE}| did {_WHO} {_PUT})*{_PLACE}"),
    ("which", rf"what {_BE} (?P<thing>.*\b(?:object|thing|item)s?){_PLACE}"),
    ("which", rf"{_WHICH} (?!{_BE} ){_THING}(?: {_HAVE})?{_PLACE}"),
    ("which", rf"{_WHICH} {_THING} (?:{_HAVE}|{_BE} there)"),
]
_COMPILED = [(kind, re.compile(pattern)) for kind, pattern in _FORMS]

_USUALLY = re.compile(
    r" (?:usually|normally|typically|generally|mostly|most often|tend to|most of the time)\b"
)
_HABITUAL = re.compile(rf"(?:{_WHERE}|{_ROOM}) (?:do|does) (?!you (?:see|find))")
_FILLER = re.compile(
    r",? (?:right now|now|currently|at (?:the moment|present)|exactly|actually|ever|before$|"
    r"altogether|already|always|originally|at first|earlier$|too$|before that$|"
    r"anywhere|previously|recently|lately|most likely|likely to|likely|probably|going to|"
    r"(?<!the )(?:last|first)|(?:for )?the (?:last|first) time(?!$)|again|"
    r"(?<!get )(?<!got )(?:in )?here)\b"
)
_OCCASION = re.compile(r" (?:while|when|after|before|during) .+")
_SOUGHT = re.compile(
    r"i (?:am (?:looking for|after)|cannot find|(?:have )?(?:lost|misplaced)|need(?! to)) (.+)"
    r"|(my .+) (?:has|have|is|are) (?:disappeared|vanished|gone|missing)"
)
_AT_A_MOMENT = "where", "room", "exists", "state", "which"
_EVER = re.compile(
    r"\b(?:ever|always|previously|before$|earlier$)\b|\b(?:has|have) (?!you|i|we).+ been\b"
)
_ALWAYS = re.compile(r"\balways\b|^(?:has|have) (?!.*\bever\b).+ been .+ since\b")
_AHEAD = re.compile(r"\b(?:will|going to)\b")
_GUESSED = re.compile(r"^(?!.*\b(?:was|were|been|did)\b).*\b(?:likely|probably|might)\b")
_ORDERS = {
    "first": r"\bfirst (?:seen?|saw|move|open|appear|time)|\b(?:first|originally)$",
    "last": r"\blast (?:seen?|saw|move|open|appear|time)|\blast$",
    "previous": r"^where.* (?:before that|(?:moved?|come) from)\b",
}
_LACKS_ITS_ON = re.compile(r"(?:was|were) (?:the|my|any)(?: \w+){1,3}")  # "on Monday" took it
_NUMBER = re.compile(rf"({COUNTED}|[1-9]\d?) (?!of )(.+)")
_NO_THING = re.compile(r"(?:this|the) (?:room|house|home|place)")
_A_QUALITY = re.compile(r"(?:shape|brand|company|material|style|size|pattern|side|text)\b")
_NO_PLACE = re.compile(
    r"^is there (?:enough |any )?(?:room|space)\b|^what is on (?:tv|television)$"
)
_UNSEEABLE = re.compile(
    r"^(?:where|when|who|why|did|how (?!many|full|big|large|tall))|"
    r"\b(?:i|we|me|us|should|would|could|might|will|"
    r"can(?= be used| \w+ (?:fit|use)))\b|^can (?!you see)"
)
# No picture of one moment can tell these.
_OVER_TIME = re.compile(
    r"^(?:what|which) (?:days?|time (?:is it$|did|was)|about)\b|"
    r"^(?:has|have) (?!.* been \w+$|.*ed$)|"
    r"\b(?:always|usually|ever|never|often|since|again|missing|gone|moves?|moved|changed|"
    r"chances|same (?:place|spot)|(?:was|were)(?:n't| not) there)\b|"
    rf" (?:as|than|back|too)$|\bnot {RELATION} "
)


def parse(question: str) -> Query | None:
    """The query of the first clause that has one; None if the question is not understood."""
    parts = [clause for clause in clauses(question) if len(clause) <= _LONGEST]
    sought = next(
        (match[1] or match[2] for part in parts if (match := _SOUGHT.fullmatch(part))), None
    )
    asking = [part for part in parts if re.match(rf"(?!when (?!{AUXILIARY} )){ASKS} ", part)]
    for before, clause in pairwise(["", *parts]):
        rest, time = without_time(before)
        if time and not re.search(rf"\b(?:i|we|{AUXILIARY})\b", rest):  # "Last night, where ..."
            clause = f"{clause} {time}"
        if sought and re.fullmatch(
            r"where (?:is it|are they|(?:it|one) is|they are|(?:should|can|do) i look)", clause
        ):
            clause = f"where is {sought}"
        # After another clause, "it" is something in that.
        if (query := _typed(clause)) and not (rest and query.thing.words in PRONOUNS):
            return query
    if not asking:
        return _typed(f"where is {sought}") if sought else None
    text, time = without_time(asking[0])
    if _UNSEEABLE.search(text) or _OVER_TIME.search(text):
        return None
    return Query(kind="visual", text=f"{text}?", time=time)


def _typed(clause: str) -> Query | None:
    text, time = without_time(clause)
    usually = bool(_USUALLY.search(text) or _HABITUAL.match(text))
    text = _FILLER.sub("", _USUALLY.sub("", text))
    if time or usually:  # the memory cannot tell "while studying", and the answer gives its time
        text = _OCCASION.sub("", text)
    if _NO_PLACE.match(text):
        return None
    read = _form_of(text, clause)
    if not read and (time or "").startswith("on ") and _LACKS_ITS_ON.fullmatch(text):
        read = _form_of(f"{text} on", clause)
    if read is None:
        return None
    kind, fields = read
    always = kind in ("exists", "state") and bool(_ALWAYS.search(clause))
    if not always and " always" in clause:
        return None
    if _AHEAD.search(clause) or (time and _GUESSED.match(clause)):
        time = f"coming {time or 'in an hour'}"
    elif not time and kind in _AT_A_MOMENT and _EVER.search(clause):
        time = "ever"
    elif kind == "same":
        usually = usually or "belong" in clause
        kind = "same" if usually or (time and "since" not in time) else "stayed"
    return Query(kind=kind, time=time, usually=usually, always=always, **fields)


def _form_of(text: str, clause: str) -> tuple[Kind, dict[str, Any]] | None:
    for kind, form in _COMPILED:
        if (match := form.fullmatch(text)) and (fields := _fields(kind, match, clause)):
            return kind, fields
    return None


def _fields(kind: Kind, match: re.Match[str], clause: str) -> dict[str, Any] | None:
    parts = match.groupdict()
    phrase, place = parts.get("thing") or ANYTHING, parts.get("place") or ""
    if kind in ("which", "exists") and re.match(VIEWPOINT, place):
        return None
    if _NO_THING.fullmatch(phrase) or (kind == "which" and _A_QUALITY.match(phrase)):
        return None
    counted = _NUMBER.fullmatch(phrase) if kind == "exists" else None
    place = f"at {place}" if parts.get("way") else place
    if not (thing := mention(f"{counted[2] if counted else phrase} {place}")):
        return None
    word = parts.get("event") or ""
    word = "moved" if word in ("put", "place", "leave") else word
    event = next((name for name, words in _EVENTS.items() if re.fullmatch(words, word)), None)
    of = "all" if re.match(r"all\b|both|every", phrase) or match[0].startswith("are ") else None
    of = "any" if re.match(r"any|an? |some", phrase) else of
    return {
        "thing": thing,
        "event": "seen" if kind == "when" and not event else event,
        "either": bool(parts.get("either")),
        "of": of if kind == "state" else None,
        "order": next((name for name, words in _ORDERS.items() if re.search(words, clause)), None),
        "way": parts.get("way"),
        "number": counted and number(counted[1]),
        "text": parts.get("text") or "",
    }
