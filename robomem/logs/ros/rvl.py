"""RVL, the lossless depth coding of Wilson (2017), "Fast Lossless Depth Image Compression".

Runs of zeros and of readings alternate. Each run's length, and each reading's zigzag difference
from the one before, is written three bits to a nibble, lowest first; a nibble's top bit says that
more follow. Nibbles fill little-endian 32-bit words from the top.
"""

import numpy as np

from robomem.geometry import Array

_LONGEST = 11  # nibbles of a 32-bit number


def decode(data: bytes, pixels: int) -> Array:
    """So many uint16 values. Raises ValueError if the data does not make exactly that many."""
    numbers = _numbers(data)
    is_reading, is_difference = np.zeros(pixels, bool), np.zeros(len(numbers), bool)
    pixel = cursor = 0
    while pixel < pixels:
        if cursor + 2 > len(numbers):
            raise ValueError("its RVL data ends early")
        zeros, readings = numbers[cursor : cursor + 2].tolist()
        pixel, cursor = pixel + zeros + readings, cursor + 2 + readings
        if pixel > pixels or cursor > len(numbers) or not zeros + readings:
            raise ValueError("its RVL data does not fit its size")
        is_reading[pixel - readings : pixel] = is_difference[cursor - readings : cursor] = True
    zigzag, depth = numbers[is_difference], np.zeros(pixels, np.uint16)
    depth[is_reading] = np.cumsum((zigzag >> 1) ^ -(zigzag & 1)) & 0xFFFF
    return depth


def _numbers(data: bytes) -> Array:
    octets = np.frombuffer(data, np.uint8, len(data) // 4 * 4).reshape(-1, 4)[:, ::-1].ravel()
    nibbles = np.column_stack([octets >> 4, octets & 15]).ravel()
    ends = np.flatnonzero(nibbles < 8)
    lengths = np.diff(ends, prepend=-1)
    if (longest := int(lengths.max(initial=0))) > _LONGEST:
        raise ValueError("its RVL data has a number of more than 32 bits")
    numbers = nibbles[ends].astype(np.int64)
    for back in range(1, longest):
        more = lengths > back
        numbers[more] = numbers[more] << 3 | nibbles[ends[more] - back] & 7
    return numbers
