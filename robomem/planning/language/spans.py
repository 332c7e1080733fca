"""Times as people say them, such as "yesterday morning", and the spans that they mean."""

import calendar
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone

from robomem.planning.language.spoken import COUNTED, WEEKDAY

_NUMBERS = {"a": 1, "an": 1, "a couple of": 2, "half an": 0.5}
_NUMBERS |= {word: number for number, word in enumerate(COUNTED.split("|"), start=1)}
_FEW = 2, 4
_UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 7 * 86400}
_PARTS = {  # hours of the day
    "morning": (5, 12),
    "noon": (11, 13),
    "midday": (11, 13),
    "afternoon": (12, 18),
    "evening": (17, 24),
    "night": (19, 29),
    "breakfast": (6, 10),
    "lunch": (11.5, 14.5),
    "dinner": (17.5, 21),
}
_AROUND = timedelta(minutes=20)  # either side of a clock time
_BESIDE = timedelta(hours=3)  # "after lunch", "before dinner"
_DAY = timedelta(days=1)
_SMALL_HOURS = 5  # until which it is still last evening's night
_EARLIEST = 7  # o'clock; a smaller hour with no more said is in the afternoon
_MONTH = "january|february|march|april|may|june|july|august|september|october|november|december"
_WEEKDAYS, _MONTHS = WEEKDAY.split("|"), _MONTH.split("|")

_AMOUNT = rf"(?:\d{{1,4}}|a few|few|several|{'|'.join(sorted(_NUMBERS, key=len, reverse=True))})"
_UNIT = rf"(?:{'|'.join(_UNITS)})s?"
_NTH = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = (
    rf"(?:the )?day (?:before yesterday|after tomorrow)|yesterday|today|tomorrow|tonight|"
    rf"last night|(?:(?:last|next|this) )?(?:{WEEKDAY}|weekend)|"
    rf"(?:last|next|this) week|{_AMOUNT} {_UNIT} ago|in {_AMOUNT} {_UNIT}|"
    rf"\d{{4}}-\d\d-\d\d|(?:{_MONTH}) {_NTH}|(?:the )?{_NTH} (?:of )?(?:{_MONTH})|"
    r"(?<=on )the \d{1,2}(?:st|nd|rd|th)(?=$| at | in the )"
)
_PART = "|".join(_PARTS)
_CLOCK = r"\d{1,2}(?::\d\d)? ?[ap]m|\d{1,2}:\d\d|\d{1,2} o'clock"
_LEAD = r"(?:(?:on|at|in|for|during|around|about|earlier|early|late|after|before|this|the) )*"
_HOUR = rf"(?:{_CLOCK}|(?:{_PART})(?: ?time)?(?! (?:table|box|bar|plate|stand|light|paper)))"
_POINT = rf"{_LEAD}(?:{_DATE}|{_HOUR})(?: {_LEAD}(?:{_DATE}|{_HOUR}))*"
_HOURS_ALONE = re.compile(rf"(?!.*this){_LEAD}{_HOUR}")
_RECENT = rf"(?:(?:in|over|during|for|within) )?the (?:last|past) (?:({_AMOUNT}) )?({_UNIT})"
_STATE_ON = re.compile(rf"^on (?!{WEEKDAY}|{_MONTH}|the |\d)")  # "was the lamp on last night"
_JOINED = r"(?:, and |, | and | or | to | until | through )"
_PHRASE = re.compile(
    rf"\b(?:{_RECENT}|(?:(?:since|from|between|until|by) )?{_POINT}(?:{_JOINED}{_POINT})*)\b"
)


@dataclass(frozen=True)
class Span:
    """The stretch of time that some words mean.

    Attributes:
        daily: Only hours were named, so it may stand for those of any day.
        comparing: Its start is what to compare with, as in "since Monday".
        parts: Those of a list, such as "Monday and Friday". The time between them is no part.
        either: Whether they were joined by "or".
    """

    since: datetime
    until: datetime
    daily: bool = False
    comparing: bool = False
    parts: tuple["Span", ...] = ()
    either: bool = False

    @property
    def names_both_ends(self) -> bool:
        """Whether it gives the two times to compare, so that now is neither."""
        return bool(self.parts or self.comparing)

    @property
    def middle(self) -> datetime:
        return self.since + (self.until - self.since) / 2


def without_time(clause: str) -> tuple[str, str | None]:
    """The clause without its words of time, and those words."""
    found = (match[0] for match in _PHRASE.finditer(clause) if match[0] not in _PARTS)
    phrases = [_STATE_ON.sub("", phrase) for phrase in found]
    for phrase in phrases:
        clause = re.sub(rf"\b{re.escape(phrase)}\b", "", clause, count=1)
    return " ".join(clause.split()).strip(" ,"), " ".join(phrases) or None


def on_the_same_day(words: str, before: str) -> str:
    """Words of time, with the day of some earlier ones if they name none."""
    if re.search(_DATE, words) or not _HOURS_ALONE.fullmatch(words):
        return f"coming {words}" if before.startswith("coming") and "last" not in words else words
    day = re.search(rf"\b(?:{_DATE})\b", before)
    return "coming " * before.startswith("coming") + (f"{day[0]} {words}" if day else words)


def resolve(words: str, now: datetime) -> Span | None:
    """None if the words are no time. A bare weekday or hour is the last, unless after "coming"."""
    ahead = (words := words.lower().strip()).startswith("coming ")
    words = words.removeprefix("coming ")
    if words == "ever":
        return Span(_beginning(now), now)
    if not _PHRASE.fullmatch(words):
        return None
    if recent := re.fullmatch(_RECENT, words):
        return Span(_later(now, -_amounts(recent[1] or "a")[1], _unit(recent[2])), now)
    try:
        points = [_point(part, now, ahead) for part in re.split(_JOINED, words)]
    except (ValueError, OverflowError):  # such as the 31st of February
        return None
    first, last = min(p.since for p in points), max(p.until for p in points)
    if words.startswith("since"):
        return Span(first, max(first, now), comparing=True)
    if words.startswith(("until", "by")):
        return Span(_beginning(now), last)
    daily, comparing = all(p.daily for p in points), words.startswith(("between", "from"))
    listed = len(points) > 1 and not comparing and not re.search(" (?:to|until|through) ", words)
    return Span(first, last, daily, comparing, tuple(points) * listed, " or " in words)


def _point(words: str, now: datetime, ahead: bool) -> Span:
    named = re.search(rf"\b(?:{_DATE})\b", words)
    rest = words.replace(named[0], "") if named else words
    day = _date(named[0], now, ahead) if named else _whole_day(now.date(), now)
    if not (hours := _hours(rest)):
        if "after" in rest:
            return Span(day.until, max(now, day.until + _DAY))
        return Span(_beginning(now), day.since) if "before" in rest else day
    midnight = _whole_day(day.since.date(), now).since
    if named and named[0].endswith("night"):
        hours = _hours(f"{rest} night") or hours
    since, until = (midnight + hour for hour in hours)
    if "after " in rest:
        since, until = since + (until - since) / 2, until + _BESIDE
    elif "before " in rest:
        since, until = since - _BESIDE, since + (until - since) / 2
    if not named and "this" not in rest:
        shift = _DAY * (until < now) if ahead else -_DAY * (since > now)
        return Span(since + shift, until + shift, daily=True)
    if ahead and until < now and re.search(WEEKDAY, words):
        return Span(since + 7 * _DAY, until + 7 * _DAY)
    return Span(since, until)


def _hours(words: str) -> tuple[timedelta, timedelta] | None:
    part = re.search(rf"\b({_PART})", words)
    if clock := re.search(r"(\d{1,2})(?::(\d\d))? ?([ap]m)?", words):
        hour, minute = int(clock[1]), int(clock[2] or 0)
        if hour > 24 or minute > 59:
            raise ValueError(words)
        if clock[3]:
            hour = hour % 12 + 12 * (clock[3] == "pm")
        elif (part and hour < 12 and _PARTS[part[1]][0] > 11) or (
            not part and hour < _EARLIEST and not clock[1].startswith("0")
        ):
            hour += 12
        moment = timedelta(hours=hour, minutes=minute)
        return moment - _AROUND, moment + _AROUND
    if part:
        first, last = _PARTS[part[1]]
        return timedelta(hours=first), timedelta(hours=last)
    return None


def _date(words: str, now: datetime, ahead: bool) -> Span:
    today, last_word = now.date(), words.split()[-1]
    if offset := re.fullmatch(rf"(?:in )?({_AMOUNT}) ({_UNIT})( ago)?", words):
        return _offset(offset[1], _unit(offset[2]), -1 if offset[3] else 1, now)
    if last_word in ("tonight", "night"):
        began_yesterday = last_word == "night" or now.hour < _SMALL_HOURS
        midnight = _whole_day(today - _DAY * began_yesterday, now).since
        since, until = (midnight + timedelta(hours=hour) for hour in _PARTS["night"])
        return Span(since, until)
    if last_word in ("yesterday", "today", "tomorrow"):
        days = ("yesterday", "today", "tomorrow").index(last_word) - 1
        return _whole_day(today + _DAY * days * (2 if " " in words else 1), now)
    if last_word == "week":
        weeks = ("last", "this", "next").index(words.split()[0]) - 1
        return _whole_day(today + _DAY * (7 * weeks - today.weekday()), now, days=7)
    if last_word in (*_WEEKDAYS, "weekend"):
        weekday = calendar.SATURDAY if last_word == "weekend" else _WEEKDAYS.index(last_word)
        back = (today.weekday() - weekday) % 7
        if words.startswith("next") or (ahead and back):
            back -= 7
        elif words.startswith("last") and back <= (last_word == "weekend"):
            back += 7
        return _whole_day(today - _DAY * back, now, days=1 + (last_word == "weekend"))
    with suppress(ValueError):
        return _whole_day(date.fromisoformat(words), now)
    month = next((i for i, name in enumerate(_MONTHS, 1) if name in words), 0)
    number = int(re.findall(r"\d+", words)[0])
    if not month:
        dates = (today + _DAY * (count if ahead else -count) for count in range(62))
        if nearest := next((day for day in dates if day.day == number), None):
            return _whole_day(nearest, now)
    day = date(today.year, month, number)
    years = int(day < today) if ahead else -(day > today)
    return _whole_day(day.replace(year=day.year + years), now)


def _offset(amount: str, unit: timedelta, sign: int, now: datetime) -> Span:
    first, last = (_later(now, count, unit) for count in sorted(sign * a for a in _amounts(amount)))
    if unit < _DAY:
        slack = min(unit / 2, _AROUND)
        return Span(_later(first, -1, slack), _later(last, 1, slack))
    return _whole_day(first.date(), now, days=(last.date() - first.date()).days + 1)


def _later(time: datetime, count: float, unit: timedelta) -> datetime:
    """Days go by the calendar. Hours are those that pass, also when the clocks are put forward."""
    if unit >= _DAY:
        return time + count * unit
    return (time.astimezone(timezone.utc) + count * unit).astimezone(time.tzinfo)


def _amounts(words: str) -> tuple[float, float]:
    if "few" in words or words == "several":
        return _FEW
    return (float(_NUMBERS.get(words) or words),) * 2


def _unit(word: str) -> timedelta:
    return timedelta(seconds=_UNITS[word.rstrip("s")])


def _whole_day(day: date, now: datetime, days: int = 1) -> Span:
    midnight = datetime.combine(day, datetime.min.time(), now.tzinfo)
    return Span(midnight, midnight + days * _DAY)


def _beginning(now: datetime) -> datetime:
    return datetime.fromtimestamp(86400, now.tzinfo)
