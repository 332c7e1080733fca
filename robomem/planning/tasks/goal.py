"""What an instruction asks for, as plain values."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

State: TypeAlias = Literal["clean", "hot", "cold", "sliced", "open", "closed", "on", "off"]
Relation: TypeAlias = Literal["on", "in", "near", "held"]

TREATMENTS: tuple[State, ...] = ("sliced", "clean", "hot", "cold")
FORMER, USUAL, START = "former place", "usual place", "starting place"
"""Targets that are no things: where the object was, where it belongs, where the robot was told."""
ASIDE = "nearest top"
"""Where the robot sets down what is in its way."""
SPOTS = FORMER, USUAL, START, ASIDE
ANOTHER = re.compile(r"^other (?:\(\d+\) )?")
"""What sets a second or a later thing apart from the first that has its noun."""
EARLIER = "thing spoken of"
"""The target "it", if that points back to before the instruction."""


@dataclass(frozen=True)
class Goal:
    """Goals are met in turn. Within one instruction, the same phrase means the same thing.

    Attributes:
        object: A noun phrase in the singular, such as "red apple".
        states: Those that it is to be brought into, in order.
        relation: None if it may stay where it is.
        object_place: Where it is said to be now, such as "on the desk".
        target_place: Which target is meant, or where on it, such as "under the sink".
        every: Whether all such things are meant. `count` is then the least that there can be.
    """

    object: str
    count: int = 1
    states: tuple[State, ...] = ()
    relation: Relation | None = None
    target: str | None = None
    object_place: str | None = None
    target_place: str | None = None
    every: bool = False

    def __str__(self) -> str:
        amount = "every " if self.every else f"{self.count} x " * (self.count > 1)
        subject = " ".join(filter(None, (amount + self.object, self.object_place)))
        place = f"{self.relation} the {self.target}" if self.target else self.relation
        where = " ".join(filter(None, (place, self.target_place)))
        return f"{subject}: {', '.join(filter(None, (*self.states, where)))}"
