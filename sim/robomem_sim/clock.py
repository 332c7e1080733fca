"""The units and bounds of a simulator's clock."""

from robomem.errors import InputError

HOUR_S, DAY_S = 3600.0, 86400.0
DEFAULT_START_S = 1_772_442_000.0  # 2026-03-02 09:00 UTC
LATEST_S = 1e10


def check_wait(now: float, seconds: float) -> None:
    if not 0 <= seconds < LATEST_S - now:
        raise InputError(
            f"{seconds} seconds cannot pass.",
            "Give 0 or more, so that the clock stays under 1e10 seconds since 1970.",
        )


def check_seed(seed: int) -> None:
    if seed < 0:
        raise InputError(f"The seed is {seed}.", "Give a whole number, 0 or more.")
