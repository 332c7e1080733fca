"""A stand-in for SigLIP that costs no time, for benchmarks/scale.py.

Names have SigLIP's own vectors, which the package holds. A picture's vector is made up, to match
what SigLIP gives on the simulator's crops: a cosine of about 0.1 with its name, 0.7 with pictures
of other sorts of thing and 0.8 with those of its own sort, and a label that is about 85% sure.
"""

import importlib
import sys
import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from robomem.geometry import Array
from robomem.perception.captions import SHIPPED, caption
from robomem.perception.vocabulary import load_vocabulary

sys.path.append(str(Path(__file__).parents[1] / "tests"))
stage: Any = importlib.import_module("stage")  # the ray-cast room of the tests

COLORS = "red", "blue", "green", "white", "black", "yellow"


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), "f4")


def _direction(word: str) -> Array:
    return unit(np.random.default_rng(zlib.crc32(word.encode())).normal(size=768))


class Embedder:
    sharpness = 117.3

    def __init__(self) -> None:
        self.vocabulary = load_vocabulary()
        self.labels = [entry.name for entry in self.vocabulary.entries]
        with np.load(SHIPPED) as shipped:
            self.names = shipped["vectors"].astype("f4")
        self._mean = self.names.mean(axis=0)
        self._meanings = unit(self.names - self._mean)
        self._colors = np.array([_direction(color) for color in COLORS])
        # What all pictures share, and what those of a sort do, says nothing about any name.
        basis = np.linalg.qr(self.names.T)[0]
        self._shared = unit(_direction("picture") - basis @ (basis.T @ _direction("picture")))
        sorts = np.array([_direction(label) for label in self.labels])
        self._sorts = unit(sorts - sorts @ basis @ basis.T)
        self._text = cache(self._embed_text)
        rng = np.random.default_rng(0)
        self._blocks = self.things(np.array([*map(self.labels.index, stage.COLORS)]), rng)

    def things(self, labels: Array, rng: np.random.Generator) -> Array:
        """How things with these labels look. Each has a colour, and some of two other names."""
        others = self._meanings[rng.integers(len(self.labels), size=(2, len(labels)))].sum(axis=0)
        color = self._colors[rng.integers(len(COLORS), size=len(labels))]
        own = unit(rng.standard_normal((len(labels), 768), "f4"))
        meaning = 0.2 * self._meanings[labels] + 0.06 * others + 0.1 * color
        return np.asarray(0.84 * self._shared + meaning + 0.26 * self._sorts[labels] + 0.28 * own)

    def views(self, things: Array, rng: np.random.Generator) -> Array:
        """One picture of each."""
        other = self._meanings[rng.integers(len(self.labels), size=len(things))]
        return unit(things + 0.08 * other + 0.28 * unit(rng.standard_normal(things.shape, "f4")))

    def embed_images(self, images: Sequence[Array]) -> Array:
        """The stage's blocks, by their colours."""
        return unit(stage.Palette().embed_images(images)[:, :-1] @ self._blocks)

    def embed_texts(self, texts: Sequence[str]) -> Array:
        return np.array([self._text(text) for text in texts])

    def _embed_text(self, text: str) -> Array:
        phrase = text.removesuffix(".").split(" ", 4)[-1]
        noun = self.vocabulary.noun(phrase)
        sorts = [i for i, label in enumerate(self.labels) if caption(label) == caption(noun or "")]
        sorts = sorts or [
            i for i, label in enumerate(self.labels) if noun and self.vocabulary.covers(noun, label)
        ]
        # Free text means something like one name, picked by its letters.
        vector = self.names[sorts or [zlib.crc32(text.encode()) % len(self.labels)]].mean(axis=0)
        details = [word for word in phrase.split() if word not in (noun or "").split()]
        return unit(
            vector + 0.35 * unit(np.sum([*map(_direction, details)], 0)) if details else vector
        )
