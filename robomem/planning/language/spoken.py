"""Spoken forms of times, put into the few that `spans` reads."""

import re

COUNTED = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
WEEKDAY = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"

_SHORT = r"\b(?:tues?|weds?|thu(?:rs?)?|fri)\b|(?:(?<=on )|(?<=last )|(?<=since ))(?:mon|sat|sun)\b"
_ENDS = rf"(?=[?.,!]|$| (?:on|in the|this|last|next|yesterday|today|tonight|tomorrow|{WEEKDAY})\b)"
_MINUTES = {"half past": 30, "quarter past": 15, "quarter to": -15}
_FORMS = {
    rf"\b(at|around|about|before|after|by|since|until) (\d\d?){_ENDS}": r"\1 \2 o'clock",
    r"\b(\w+) nights ago\b": r"\1 days ago at night",
    r"\blater(?: on)?(?=[?.,!]|$)": "in 3 hours",
    r"\ball (day|night|morning|afternoon|evening)(?: long)?(?=[?.,!]|$)": r"always this \1",
    r"\ball day(?: long)?\b": "always",
    r"\ball (?:this )?week(?: long)?\b": "always this week",
    r"\bthis day\b": "today",
    r"\bthis night\b": "last night",
    r"\bevery (morning|afternoon|evening|night)\b": r"always in the \1",
    r"\b(?:every day|all the time|the whole time)\b": "always",
    rf"\bboth(?= (?:{WEEKDAY}|yesterday))": "",
}


def with_plain_times(text: str) -> str:
    """Of lower-case text. "Tues at half past eight" becomes "tuesday at 8:30"."""
    text = re.sub(_SHORT, _in_full, text)
    hour = rf"(?:(?<=at )|(?<=around )|(?<=past )|(?<=quarter to ))({COUNTED})"
    text = re.sub(rf"{hour}(?:{_ENDS}|(?= (?:[ap]m|o'clock)))", lambda m: str(number(m[1])), text)
    text = re.sub(rf"(?:\ba )?\b({'|'.join(_MINUTES)}) (\d\d?)\b", _clock, text)
    for pattern, form in _FORMS.items():
        text = re.sub(pattern, form, text)
    return " ".join(text.split())


def number(word: str) -> int:
    return int(word) if word.isdecimal() else COUNTED.split("|").index(word) + 1


def _in_full(short: re.Match[str]) -> str:
    return next(day for day in WEEKDAY.split("|") if day.startswith(short[0][:3]))


def _clock(said: re.Match[str]) -> str:
    hour, minute = divmod(60 * int(said[2]) + _MINUTES[said[1]], 60)
    return f"{hour or 12}:{minute:02}"
