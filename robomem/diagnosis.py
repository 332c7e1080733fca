"""What `robomem doctor` finds.

A robot's package registers a doctor under `robomem.doctors`, by the robot's name: a function that
takes the robot's options and gives these. It never moves a real robot; a simulator's agent it may.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "warning", "failed"]
    message: str
    fix: str | None


def passed(name: str, message: str) -> Check:
    return Check(name, "ok", message, None)


def warned(name: str, message: str, fix: str) -> Check:
    return Check(name, "warning", message, fix)


def failed(name: str, message: str, fix: str) -> Check:
    return Check(name, "failed", message, fix)
