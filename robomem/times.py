"""Times as people type them, and as robomem keeps them: seconds since 1970."""

import re
from contextlib import suppress
from datetime import date, datetime, tzinfo
from zoneinfo import ZoneInfo

import tzlocal
from pydantic import TypeAdapter

from robomem.errors import InputError

LATEST = 1e11  # seconds since 1970; a larger number is in milliseconds or finer units


def zone(name: str | None) -> ZoneInfo:
    """The time zone with this IANA name, or the machine's for None."""
    try:
        return tzlocal.get_localzone() if name is None else ZoneInfo(name)
    except (LookupError, ValueError, OSError) as error:
        raise InputError(
            "This machine's time zone cannot be told."
            if name is None
            else f"'{name}' is not a time zone.",
            "Give --timezone an IANA name, such as Europe/Berlin or UTC.",
        ) from error


def parse_time(value: str | float | date, zone: tzinfo) -> float:
    """Seconds since 1970 from ISO 8601, a date or such seconds. No offset means `zone`."""
    with suppress(ValueError, OverflowError, TypeError):
        moment = _read(value.strip()) if isinstance(value, str) else value
        if isinstance(moment, date) and not isinstance(moment, datetime):
            moment = datetime.combine(moment, datetime.min.time())
        if isinstance(moment, datetime):
            moment = moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
        if 0 <= moment < LATEST:
            return float(moment)
    raise InputError(
        f"'{value}' is not a time from 1970 on.",
        "Write it as 2026-03-02, 2026-03-02T09:30, 2026-03-02T09:30:00+01:00, "
        "or in seconds since 1970.",
    )


def to_datetime(seconds: float, zone: tzinfo) -> datetime:
    """The moment as a clock in `zone` shows it."""
    return datetime.fromtimestamp(seconds, zone)


def _read(text: str) -> float | datetime:
    if re.fullmatch(r"(19|20)\d\d([01]\d([0-3]\d)?)?", text):
        raise ValueError("a date without dashes, which as seconds would lie in 1970")
    try:
        return float(text)
    except ValueError:
        # Before Python 3.11, datetime.fromisoformat refuses 'Z' and most fractions of a second.
        return TypeAdapter(datetime).validate_python(text)
