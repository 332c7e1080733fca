"""A colour or depth message."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from robomem.geometry import Array
from robomem.logs.bags.bag import Bag, Topic
from robomem.logs.contents import Dropped
from robomem.logs.images import as_depth
from robomem.logs.ros import pictures


@dataclass(frozen=True, slots=True)
class PictureMessage:
    """A `Picture`."""

    bag: Bag
    topic: Topic
    row: int

    def __str__(self) -> str:
        return f"Message {self.row + 1} of {self.topic.name}"

    def color(self) -> Array | Dropped:
        return self._read(pictures.color_of)

    def depth(self) -> Array | Dropped:
        image = self._read(pictures.depth_of)
        fix = "Record the camera's own depth, as 16UC1 or 32FC1: raw or as compressedDepth."
        return image if isinstance(image, Dropped) else as_depth(image, str(self), fix)

    def fingerprint(self, whole: bool) -> bytes:
        data = self._read(lambda message: message.data) if whole else None
        return b"" if data is None or isinstance(data, Dropped) else data.tobytes()

    def _read(self, decode: Callable[[Any], Array]) -> Array | Dropped:
        try:
            return decode(self.bag.message(self.topic, int(self.topic.places[self.row])))
        except ValueError as error:
            fix = "Copy the bag again, or record that topic as raw, JPEG or PNG."
            return Dropped("damaged_image", f"{self} cannot be decoded: {error}. {fix}")
