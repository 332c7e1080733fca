"""Names as sentences, and their embeddings, which take a CPU most of a minute to compute.

The package holds the default model's for the built-in vocabulary. After changing either, renew them
with `python -m robomem.perception.captions`. Any others are computed once and kept on disk.
"""

import contextlib
import hashlib
import os
from collections.abc import Sequence

import numpy as np

from robomem.geometry import Array
from robomem.models import Embedder, ModelConfig, Models
from robomem.models.defaults import Siglip
from robomem.perception.vocabulary import load_vocabulary
from robomem.resources import ASSETS, cache_folder

SHIPPED = ASSETS / "vocabulary.npz"
_SAME_MODEL = 0.999  # the cosine between one model's embeddings of a text, in any precision


def caption(phrase: str) -> str:
    """The sentence that a name or a search is embedded as."""
    phrase = " ".join(phrase.lower().split())
    first, _, rest = phrase.partition(" ")
    phrase = rest if rest and first in ("a", "an", "the", "my", "our", "any", "some") else phrase
    return f"a photo of {'an' if phrase[:1] in 'aeiou' else 'a'} {phrase}."


def embed_names(embedder: Embedder, names: Sequence[str]) -> Array:
    """(N, D) for the captions of these names."""
    with np.load(SHIPPED) as shipped:
        known = dict(
            zip(shipped["captions"].tolist(), shipped["vectors"].astype("f4"), strict=True)
        )
    text, expected = next(iter(known.items()))
    # The default model is known by its files, which saves reading its text tower.
    probe = expected if isinstance(embedder, Siglip) else embedder.embed_texts([text])[0]
    if probe.shape != expected.shape or probe @ expected < _SAME_MODEL:
        known = {}
    captions = [caption(name) for name in names]
    if missing := [text for text in captions if text not in known]:
        known |= zip(missing, _cached(embedder, missing, probe), strict=True)
    return np.array([known[text] for text in captions])


def _cached(embedder: Embedder, captions: Sequence[str], probe: Array) -> Array:
    # One embedding stands for the model: its weights, its device and its precision.
    digest = hashlib.sha256(probe.tobytes() + repr(captions).encode()).hexdigest()
    path = cache_folder() / f"vocabulary-{digest[:16]}.npy"
    with contextlib.suppress(OSError, ValueError, EOFError):
        cached: Array = np.load(path)
        return cached
    vectors = embedder.embed_texts(captions)
    with contextlib.suppress(OSError):  # a read-only home only costs time
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}.npy")
        np.save(partial, vectors)
        partial.replace(path)
    return vectors


def _renew() -> None:
    captions = [caption(entry.name) for entry in load_vocabulary().entries]
    vectors = Models(ModelConfig(precision="float32")).embedder.embed_texts(captions)
    np.savez(SHIPPED, captions=captions, vectors=vectors.astype("f2"))


if __name__ == "__main__":
    _renew()
