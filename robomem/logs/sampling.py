"""The few frames of a log that are decoded on opening it, to calibrate and to identify it."""

import hashlib
from collections import Counter
from dataclasses import dataclass

import numpy as np

from robomem.geometry import Array
from robomem.logs.agreement import choose_partner
from robomem.logs.contents import Contents, Dropped, Entry
from robomem.logs.lenses import Size, size_of
from robomem.logs.problems import Unusable

_ANCHORS = 12  # frames spread over the log; each brings a partner to compare it with
_TRIES = 16  # for a usable frame in each anchor's stretch
_DIGESTED = 8  # frames whose bytes go into the digest


@dataclass(frozen=True, eq=False)
class Sample:
    """Depth images in the log's own units, and the sizes that most of its pictures have.

    Attributes:
        depths, poses: By the entry's index, in time order. The poses are as the log gives them.
        pairs: Entries that should see the same surfaces from different places.
    """

    depths: dict[int, Array]
    poses: dict[int, Array]
    pairs: list[tuple[int, int]]
    color_size: Size
    depth_size: Size


def take_sample(contents: Contents) -> Sample:
    """Decode a spread of usable frames. Raises if the log has none."""
    entries = {i: entry for i, entry in enumerate(contents.entries) if isinstance(entry, Entry)}
    dropped = [entry for entry in contents.entries if isinstance(entry, Dropped)]
    indexes, depths, sizes = [*entries], dict[int, Array](), list[tuple[Size, Size]]()
    for stretch in np.array_split(np.array(indexes, int), _ANCHORS):
        for index in stretch[:: 1 + len(stretch) // _TRIES].tolist():
            images = read_images(entries[index])
            if isinstance(images, Dropped):
                dropped.append(images)
                continue
            depths[index] = images[1]
            sizes.append((size_of(images[0]), size_of(images[1])))
            break
    if not depths:
        raise _nothing_usable(contents, dropped)
    color_size, depth_size = Counter(sizes).most_common(1)[0][0]

    poses = np.array([entry.pose for entry in entries.values()])
    partners = {i: indexes[choose_partner(poses, indexes.index(i))] for i in depths}
    for index in set(partners.values()) - depths.keys():
        if not isinstance(depth := entries[index].depth.depth(), Dropped):
            depths[index] = depth
    kept = [index for index in sorted(depths) if size_of(depths[index]) == depth_size]
    pairs = sorted({(min(pair), max(pair)) for pair in partners.items()})
    return Sample(
        {index: depths[index] for index in kept},
        {index: entries[index].pose for index in kept},
        [(i, j) for i, j in pairs if i != j and {i, j} <= set(kept)],
        color_size,
        depth_size,
    )


def read_images(entry: Entry) -> tuple[Array, Array] | Dropped:
    """An entry's colour and depth, as stored."""
    if isinstance(depth := entry.depth.depth(), Dropped):
        return depth
    return color if isinstance(color := entry.color.color(), Dropped) else (color, depth)


def digest(contents: Contents) -> str:
    """A hash of the stamps, the poses and a few pictures' bytes."""
    hashed = hashlib.sha256(np.array(contents.stamps or [], dtype="<f8").tobytes())
    stride = -(-len(contents.entries) // _DIGESTED)
    for index, entry in enumerate(contents.entries):
        if isinstance(entry, Dropped):
            hashed.update(entry.reason.encode())
            continue
        # Rounded, since the last bits of an interpolated pose differ between machines.
        hashed.update((entry.pose.round(5) + 0.0).astype("<f8").tobytes())
        for picture in (entry.color, entry.depth):
            hashed.update(picture.fingerprint(whole=index % stride == 0))
    return hashed.hexdigest()[:32]


def _nothing_usable(contents: Contents, dropped: list[Dropped]) -> Unusable:
    counts = Counter(entry.reason for entry in dropped).most_common()
    summary = ", ".join(f"{count} {reason}" for reason, count in counts)
    example = next(entry for entry in dropped if entry.reason == counts[0][0])
    cause = f"{contents.path} has no usable frame: {summary}."
    return Unusable(example.reason, cause, example.message)
