"""The few frames of a folder that are decoded on opening it, to calibrate and to identify it."""

import hashlib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from robomem.errors import InputError
from robomem.geometry import Array
from robomem.logs.agreement import choose_partner
from robomem.logs.camera_files import Size
from robomem.logs.images import read_color, read_depth
from robomem.logs.layouts import Listing
from robomem.logs.log import Dropped
from robomem.logs.pairing import Entry

ANCHORS = 12  # frames spread over the log; each brings a partner to compare it with
DIGESTED = 8  # frames whose bytes go into the digest


@dataclass(frozen=True, eq=False)
class Sample:
    """Depth images in the files' own units, and the sizes that most of the log's pictures have.

    Attributes:
        depths: By entry, in time order.
        pairs: Entries that should see the same surfaces from different places.
    """

    depths: dict[Entry, Array]
    pairs: list[tuple[Entry, Entry]]
    color_size: Size
    depth_size: Size


def size_of(image: Array) -> Size:
    """Width and height."""
    return image.shape[1], image.shape[0]


def take_sample(listing: Listing) -> Sample:
    """Decode a spread of usable frames. Raises if the log has none."""
    entries = [entry for entry in listing.entries if isinstance(entry, Entry)]
    dropped = [entry for entry in listing.entries if isinstance(entry, Dropped)]
    depths: dict[int, Array] = {}
    sizes: list[tuple[Size, Size]] = []
    for stretch in np.array_split(np.arange(len(entries)), ANCHORS):
        for index in stretch.tolist():
            images = read_images(entries[index])
            if isinstance(images, Dropped):
                dropped.append(images)
                continue
            depths[index] = images[1]
            sizes.append((size_of(images[0]), size_of(images[1])))
            break
    if not depths:
        raise _nothing_usable(listing, dropped)
    color_size, depth_size = Counter(sizes).most_common(1)[0][0]

    poses = np.array([entry.world_from_camera for entry in entries])
    pairs = {tuple(sorted((anchor, choose_partner(poses, anchor)))) for anchor in depths}
    for index in {index for pair in pairs for index in pair} - depths.keys():
        if not isinstance(depth := read_depth(entries[index].depth), Dropped):
            depths[index] = depth
    kept = [index for index in sorted(depths) if size_of(depths[index]) == depth_size]
    return Sample(
        {entries[index]: depths[index] for index in kept},
        [(entries[i], entries[j]) for i, j in sorted(pairs) if i != j and {i, j} <= set(kept)],
        color_size,
        depth_size,
    )


def read_images(entry: Entry) -> tuple[Array, Array] | Dropped:
    """An entry's colour and depth, as stored."""
    depth = read_depth(entry.depth)
    if isinstance(depth, Dropped):
        return depth
    color = read_color(entry.color)
    return color if isinstance(color, Dropped) else (color, depth)


def digest(listing: Listing) -> str:
    """A hash of the stamps, the poses, each picture's length and a few pictures' bytes."""
    hashed = hashlib.sha256(np.array(listing.stamps or [], dtype="<f8").tobytes())
    stride = -(-len(listing.entries) // DIGESTED)
    for index, entry in enumerate(listing.entries):
        if isinstance(entry, Dropped):
            hashed.update(entry.reason.encode())
            continue
        # Rounded, since the last bits of an interpolated pose differ between machines.
        hashed.update((entry.world_from_camera.round(5) + 0.0).astype("<f8").tobytes())
        for path in (entry.color, entry.depth):
            with suppress(OSError):  # reported when the frame is read
                hashed.update(path.stat().st_size.to_bytes(8, "little"))
                if index % stride == 0:
                    hashed.update(path.read_bytes())
    return hashed.hexdigest()[:32]


def _nothing_usable(listing: Listing, dropped: list[Dropped]) -> InputError:
    counts = Counter(entry.reason for entry in dropped).most_common()
    summary = ", ".join(f"{count} {reason}" for reason, count in counts)
    example = next(entry for entry in dropped if entry.reason == counts[0][0])
    return InputError(f"{listing.folder} has no usable frame: {summary}.", example.message)
