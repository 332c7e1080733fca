"""The errors a user can act on. Each names its cause and its fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class RobomemError(Exception):
    """Something failed for a known `cause`; `fix` says what to do about it."""

    exit_status = 1

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(cause, fix)
        self.cause = cause
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.cause}\n{self.fix}"


class InputError(RobomemError, ValueError):
    """A file, flag or argument cannot be used."""

    exit_status = 2


class SetupError(RobomemError):
    """The machine lacks something: a model, OpenGL, room on the disk."""

    exit_status = 2


class RobotError(RobomemError):
    """The robot cannot do what was asked."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """The fix for an unknown name: the nearest valid one, then all of them."""
    names = sorted(valid)
    guess = "".join(f"Did you mean '{close}'? " for close in get_close_matches(name, names, n=1))
    return f"{guess}Choose from: {', '.join(names)}."
