"""Products of a query with many embeddings, which are held in half precision, as in the file."""

from collections.abc import Iterator

import cv2
import numpy as np

from robomem.geometry import Array

_EXACT = 2  # of a query's largest components are not rounded: SigLIP's texts have two huge ones
_SLACK = 1e-4  # of a cosine, for the rounding of float32
_PIECE = 64  # vectors that are widened at a time, and so stay in the processor's cache


def products(vectors: Array, queries: Array) -> Array:
    """(queries, vectors)."""
    found = np.empty((len(queries), len(vectors)), np.float32)
    for rows, piece in _widened(vectors):
        for row, query in zip(found, queries, strict=True):
            row[rows] = piece @ query
    return found


def _widened(vectors: Array) -> Iterator[tuple[slice, Array]]:
    """Pieces as float32. Moving the bits gives what `astype` does, several times as fast."""
    for start in range(0, len(vectors), _PIECE):
        rows = slice(start, start + _PIECE)
        bits = vectors[rows].view("<i2").astype(np.int32)
        bits <<= 13
        bits &= ~0x7000_0000  # the copies of the sign
        piece = bits.view(np.float32)
        piece *= 2.0**112  # the difference of the exponents' biases
        yield rows, piece


class Sketch:
    """The vectors at one byte a component, which bounds their products in less than half the time.

    Each is `middle + step * code + error`, with whole codes from -127 to 127.
    """

    def __init__(self, vectors: Array) -> None:
        ends = [end(piece, axis=0) for _, piece in _widened(vectors) for end in (np.min, np.max)]
        low, high = np.min(ends, axis=0), np.max(ends, axis=0)
        self._middle, self._step = (low + high) / 2, ((high - low) / 254).clip(min=1e-9)
        self._bytes = np.empty(vectors.shape, np.uint8)
        squares, errors = np.empty((2, len(vectors)), np.float32)
        for rows, piece in _widened(vectors):
            piece -= self._middle
            piece /= self._step
            codes = np.rint(piece).clip(-127, 127)
            self._bytes[rows] = codes + 128
            piece -= codes
            squares[rows], errors[rows] = (np.einsum("ij,ij->i", a, a) for a in (codes, piece))
        self._sizes = np.array([squares, np.sqrt(squares), np.sqrt(errors)])
        self._columns: dict[int, Array] = {}

    def at_most(self, query: Array) -> Array:
        """For each vector, a number that its product with `query` does not exceed."""
        scaled = query * self._step
        largest = np.argsort(np.abs(scaled))[-_EXACT:].tolist()
        rest = scaled.copy()
        rest[largest] = 0
        unit = max(float(np.abs(rest).max()) / 127, 1e-30)
        codes = np.rint(rest / unit)
        # NumPy has no quick product of bytes. OpenCV has their squared distance, which gives it.
        own = (codes + 128).astype(np.uint8)[None]
        apart = cv2.batchDistance(self._bytes, own, cv2.CV_32S, normType=cv2.NORM_L2SQR, K=1)[0]
        # The two norms bound what rounding the query and the vectors lost, by Cauchy and Schwarz.
        factors = unit / 2, np.linalg.norm(rest - unit * codes), np.linalg.norm(scaled)
        bound = np.array(factors, np.float32) @ self._sizes - unit / 2 * apart.ravel().astype("f4")
        self._columns = {column: self._column(column) for column in largest}
        for column, values in self._columns.items():
            bound += scaled[column] * values
        return np.asarray(bound + (query @ self._middle + unit / 2 * (codes @ codes) + _SLACK))

    def _column(self, column: int) -> Array:
        """Slow to gather, and as a rule one that the last query needed too."""
        known = self._columns.get(column)
        return self._bytes[:, column].astype(np.float32) - 128 if known is None else known
