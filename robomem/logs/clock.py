"""The time of each entry: from the log's stamps, or from a start and a frame rate."""

from robomem.logs.options import LogOptions
from robomem.logs.problems import Unusable
from robomem.logs.stamps import CALENDAR
from robomem.times import LATEST

EPOCH = 946_684_800.0  # 2000-01-01T00:00Z; fixed, so that every replay gives the same memory
RATE = 10.0  # Hz


def entry_times(
    stamps: list[float] | None, count: int, options: LogOptions, warnings: list[str]
) -> list[float]:
    """Seconds since 1970 for each of `count` entries."""
    times = _shifted(stamps, options, warnings) if stamps else _counted(count, options, warnings)
    if not 0 <= times[0] <= times[-1] < LATEST:
        raise Unusable(
            "bad_stamps",
            f"The frames' times run from {times[0]:g} to {times[-1]:g} seconds since 1970.",
            "Check that the log's stamps are in seconds, and check --start and --fps.",
        )
    return times


def _shifted(stamps: list[float], options: LogOptions, warnings: list[str]) -> list[float]:
    if options.fps is not None:
        warnings.append("--fps is ignored: the log has its own stamps.")
    if options.start is not None:
        return [options.start + (stamp - stamps[0]) for stamp in stamps]
    if stamps[0] < CALENDAR[0]:
        warnings.append(
            f"The stamps start at {stamps[0]:g} s, which is no recent date. "
            "Give --start to say when the log was recorded."
        )
    return stamps


def _counted(count: int, options: LogOptions, warnings: list[str]) -> list[float]:
    assumed = []
    if options.start is None:
        assumed.append("to start at 2000-01-01T00:00Z (set it with --start)")
    if options.fps is None:
        assumed.append(f"to run at {RATE:g} Hz (set it with --fps)")
    if assumed:
        warnings.append(f"The log has no stamps, so it is taken {' and '.join(assumed)}.")
    start = EPOCH if options.start is None else options.start
    return [start + index / (options.fps or RATE) for index in range(count)]
