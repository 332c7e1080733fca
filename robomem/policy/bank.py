"""The two banks of earlier looks, and their consolidation. Training and running share them.

The entries are frozen features, so a whole episode's banks can be computed before training.
"""

from dataclasses import dataclass

import numpy as np

from robomem.geometry import Array
from robomem.policy import cells
from robomem.policy.recipe import BankConfig
from robomem.policy.senses import Look


@dataclass(frozen=True, eq=False)
class Entry:
    step: int
    tokens: Array
    """All of a look's tokens of one kind, end to end."""


class Bank:
    """Entries in the order of time. `weights` says what a change in each feature counts for."""

    def __init__(self, config: BankConfig, weights: Array) -> None:
        self._config, self._weights = config, weights
        self.entries: list[Entry] = []

    def write(self, entry: Entry) -> None:
        entries = self.entries
        entries.append(entry)
        if len(entries) <= self._config.entries:
            return
        if self._config.when_full == "fifo" or len(entries) == 1:
            del entries[0]
            return
        changes = np.diff([each.tokens for each in entries], axis=0)
        index = int((np.square(changes) @ self._weights).argmin())
        first, second = entries[index : index + 2]
        entries[index : index + 2] = [Entry(first.step, (first.tokens + second.tokens) / 2)]


class Banks:
    """The newest look, and the perceptual and cognitive banks of those before it."""

    def __init__(self, config: BankConfig, first: Look) -> None:
        events = np.isin(np.arange(cells.FEATURES), cells.EVENTS)
        # The pictures together count as one cell: they change with every move of the arm.
        weights = np.full(first.patches.size, 1 / max(len(first.patches), 1))
        weights = np.concatenate([weights, np.tile(events, len(first.cells))])
        self._banks = Bank(config, weights), Bank(config, np.ones(first.cognitive.size))
        self.look, self._present = first, _entries(first)

    def advance(self, look: Look) -> None:
        """A look is written once the next has come, so it is never read from a bank as well."""
        for bank, entry in zip(self._banks, self._present, strict=True):
            bank.write(entry)
        self.look, self._present = look, _entries(look)

    def read(self) -> list[list[Entry]]:
        """The perceptual and the cognitive entries. Each list has the newest first."""
        return [
            [present, *reversed(bank.entries)]
            for bank, present in zip(self._banks, self._present, strict=True)
        ]


def ages(entries: list[Entry], capacity: int) -> Array:
    """Steps before the newest (capacity + 1,), and -1 where there is no entry."""
    steps = [entries[0].step - entry.step for entry in entries]
    return np.array(steps + [-1] * (capacity + 1 - len(entries)), np.float32)


def _entries(look: Look) -> tuple[Entry, Entry]:
    perceptual = np.concatenate([look.patches.ravel(), look.cells.ravel()])
    return Entry(look.step, perceptual), Entry(look.step, look.cognitive.ravel())
