"""The stamps of a bag's pictures, and what may be wrong with its clocks."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from robomem.geometry import Array
from robomem.logs.bags.bag import Bag, Topic
from robomem.logs.problems import Findings, Unusable
from robomem.logs.stamps import parts_of

_LATENCY = 1.0  # s; a stamp further from its receipt than another stream's is another clock's


@dataclass(frozen=True, eq=False)
class Stamps:
    """Of some of a topic's messages, as they came. A message that is damaged has NaN."""

    topic: Topic
    rows: Array
    times: Array

    @property
    def lag(self) -> float:
        """Seconds from a stamp to its receipt, typically."""
        return float(np.median(self.topic.received[self.rows] - self.times))

    def only(self, kept: Array) -> "Stamps":
        return Stamps(self.topic, self.rows[kept], self.times[kept])

    def in_order(self) -> "Stamps":
        return self.only(np.argsort(self.times, kind="stable"))


def read_stamps(
    bag: Bag, wanted: Sequence[tuple[Topic, list[int]]], findings: Findings
) -> list[Stamps]:
    """In the order of the file, so that a chunk is unpacked once for all the topics."""
    found = [
        Stamps(topic, np.array(rows, int), np.full(len(rows), np.nan)) for topic, rows in wanted
    ]
    places = [(each.topic.places[each.rows], each.times) for each in found]
    owners = np.repeat(np.arange(len(found)), [len(rows) for _, rows in wanted])
    numbers = np.concatenate([np.arange(len(rows)) for _, rows in wanted])
    for i in np.concatenate([each for each, _ in places]).argsort():
        place, times = places[owners[i]]
        with suppress(ValueError):
            times[numbers[i]] = bag.stamp(int(place[numbers[i]]))
    for each in found:
        if len(each.times) > 1 and len(set(each.times[np.isfinite(each.times)])) == 1:
            each.times[:] = each.topic.received[each.rows]
            findings.warn(
                "no_stamps",
                f"Every message of {each.topic.name} has the same stamp, so the times of "
                "receipt are used. Those lag: have the driver fill in header.stamp.",
            )
    return found


def check_parts(bag: Bag, clocks: dict[str, Array], part: int | None) -> int:
    """The part to use. `clocks` has the stamps of each stream, the pictures' first."""
    parts = {name: parts_of(stamps) for name, stamps in clocks.items() if len(stamps)}
    name = max(parts, key=lambda name: parts[name].max())
    count, stamps = int(parts[name].max()), clocks[name]
    if part is None and count > 1:
        at = int(np.argmax(parts[name] == 2))
        raise Unusable(
            "time_jump",
            f"The clock of {name} jumps back by {stamps[at - 1] - stamps[at]:.1f} s, as when a "
            f"simulator is reset, so {bag.path} has {count} parts whose times overlap.",
            "Replay one at a time: --part 1, then --part 2 with a later --start.",
        )
    if part and part > max(count, 1):
        cause = f"{bag.path} has {count} part(s) between jumps of its clock, and no part {part}."
        raise Unusable("time_jump", cause, "Give a smaller --part, or none.")
    return part or 1


def offset_between(ours: Array, our_lag: float, theirs: Array, their_lag: float) -> float:
    """Seconds to add to their stamps: by the times of receipt, or else by the first of each."""
    by_receipt = their_lag - our_lag
    return by_receipt if abs(by_receipt) > _LATENCY else float(ours.min() - theirs.min())
