"""When the robot was looking, and so which moments can speak for a stretch of time."""

import re
from datetime import datetime, time, timedelta

from robomem.memory import visits
from robomem.memory.memory import Memory
from robomem.planning.language.spans import Span, resolve
from robomem.times import to_datetime


class Timeline:
    """A moment is the end of a visit, or of a day within one, in seconds since 1970."""

    def __init__(self, memory: Memory, now: float) -> None:
        self.now, self._zone = now, memory.timezone
        self._visits = [(a, min(b, now)) for a, b in visits.spans(memory.store) if a <= now]

    def date(self, seconds: float) -> datetime:
        return to_datetime(seconds, self._zone)

    def moments(self, span: Span | None = None) -> list[float]:
        if span and span.parts:
            return sorted({moment for part in span.parts for moment in self.moments(part)})
        since, until = (span.since.timestamp(), span.until.timestamp()) if span else (0, self.now)
        moments = set()
        for start, end in self._visits:
            if start < until + (span is None) and end >= since:
                end = min(end, until)
                midnight = datetime.combine(self.date(max(start, since)), time(), self._zone)
                while (midnight := midnight + timedelta(days=1)).timestamp() < end:
                    moments.add(midnight.timestamp())
                moments.add(end)
        return sorted(moments)

    def span(self, words: str) -> Span | None:
        """Today's weekday is today, unless there has been no visit in that time."""
        now = self.date(self.now)
        span, today = resolve(words, now), f"{now:%A}".lower()
        if (
            span
            and not self.moments(span)
            and re.match(rf"(?!coming|.*(?:next|this)).*{today}", words)
        ):
            earlier = resolve(words.replace(today, f"last {today}"), now)
            return earlier if earlier and self.moments(earlier) else span
        return span

    def daily(self, span: Span) -> list[float]:
        """The moments of any day that are in its hours."""
        start, length = span.since, span.until - span.since  # both by the clock on the wall
        return [m for m in self.moments() if (self.date(m) - start) % timedelta(days=1) <= length]

    def around(self, span: Span) -> list[float]:
        """The last moment before a span and the first after it, the nearer first."""
        middle, moments = span.middle.timestamp(), self.moments()
        beside = [m for m in moments if m <= middle][-1:] + [m for m in moments if m > middle][:1]
        return sorted(beside, key=lambda moment: abs(moment - middle))

    def start_of(self, moment: float) -> float:
        """When the visit began to which a moment belongs."""
        return max((start for start, _ in self._visits if start <= moment), default=moment)
