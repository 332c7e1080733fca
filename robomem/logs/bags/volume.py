"""One file of a bag, as an index of its messages.

The libraries for these formats read a file from end to end, refuse one that was cut short, or
unpack whatever size it claims. A replay needs single messages, from any file, within limits.
"""

from array import array
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

PLACE_BITS = 48  # of a place within one file. In a bag, those above them number the file


@dataclass
class Channel:
    """A topic's messages in one file.

    Attributes:
        times: When each was received, in nanoseconds.
        places: What `read` takes. They rise through the file.
    """

    topic: str = ""
    kind: str = ""
    times: "array[int]" = field(default_factory=lambda: array("Q"))
    places: "array[int]" = field(default_factory=lambda: array("Q"))

    def add(self, time: int, place: int) -> None:
        self.times.append(time)
        self.places.append(place)


class Volume(Protocol):
    """
    Attributes:
        ros1: Whether its messages are serialised as in ROS 1, rather than as CDR.
        unpacked: How many bytes its messages take up, about.
        losses: What could not be read, each as the end of a sentence that starts with the file.
    """

    path: Path
    format: str
    ros1: bool
    channels: dict[int, Channel]
    losses: list[str]
    unpacked: int

    def read(self, place: int, most: int | None = None) -> bytes:
        """A message, or at least its first `most` bytes. Raises ValueError if it is damaged."""
