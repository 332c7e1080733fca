"""The default SigLIP's text tower in NumPy, so that a search need not wait for torch to load."""

import string
from collections.abc import Sequence

import numpy as np
from sentencepiece import SentencePieceProcessor

from robomem.geometry import Array
from robomem.models.checkpoint import Checkpoint

_LENGTH, _LAYERS, _HEADS = 64, 12, 12
_END = 1  # the token that ends a text and pads it
_BATCH = 16


class TextTower:
    """It reads each weight from the file as it goes, and keeps none."""

    def __init__(self, weights: Checkpoint) -> None:
        self._weights = weights
        self._pieces = SentencePieceProcessor(
            model_proto=(weights.folder / "spiece.model").read_bytes()
        )

    def __call__(self, texts: Sequence[str]) -> Array:
        ids = np.array([self.tokenise(text) for text in texts])
        vectors = np.vstack([self._embed(ids[i : i + _BATCH]) for i in range(0, len(ids), _BATCH)])
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    def tokenise(self, text: str) -> list[int]:
        words = text.lower().translate(str.maketrans("", "", string.punctuation)).split()
        ids = self._pieces.encode(" ".join(words).encode(errors="replace"))[: _LENGTH - 1]
        return [*ids, *[_END] * (_LENGTH - len(ids))]

    def _embed(self, ids: Array) -> Array:
        tokens = self._weights["text_model.embeddings.token_embedding.weight"][ids]
        tokens += self._weights["text_model.embeddings.position_embedding.weight"]
        for i in range(_LAYERS):
            name = f"encoder.layers.{i}"
            context = self._norm(tokens, f"{name}.layer_norm1")
            if i == _LAYERS - 1:
                tokens = tokens[:, -1:]  # the only one that is read
            tokens += self._attend(context[:, -tokens.shape[1] :], context, f"{name}.self_attn")
            x = self._linear(self._norm(tokens, f"{name}.layer_norm2"), f"{name}.mlp.fc1")
            x *= 0.5 + 0.5 * np.tanh((2 / np.pi) ** 0.5 * x * (1 + 0.044715 * x * x))  # GELU
            tokens += self._linear(x, f"{name}.mlp.fc2")
        return self._linear(self._norm(tokens, "final_layer_norm"), "head")[:, 0]

    def _attend(self, tokens: Array, context: Array, name: str) -> Array:
        query, key, value = (
            self._linear(x, f"{name}.{p}_proj").reshape(*x.shape[:2], _HEADS, -1).swapaxes(1, 2)
            for p, x in (("q", tokens), ("k", context), ("v", context))
        )
        logits = query @ key.swapaxes(2, 3) * key.shape[-1] ** -0.5
        shares = np.exp(logits - logits.max(axis=-1, keepdims=True))
        mixed = shares @ value / shares.sum(axis=-1, keepdims=True)
        return self._linear(mixed.swapaxes(1, 2).reshape(tokens.shape), f"{name}.out_proj")

    def _linear(self, x: Array, name: str) -> Array:
        weight, bias = self._weights.layer(f"text_model.{name}")
        return np.asarray(x.reshape(-1, x.shape[-1]) @ weight.T + bias).reshape(*x.shape[:-1], -1)

    def _norm(self, x: Array, name: str) -> Array:
        weight, bias = self._weights.layer(f"text_model.{name}")
        x = x - x.mean(axis=-1, keepdims=True)
        return np.asarray(x / np.sqrt(x.var(axis=-1, keepdims=True) + 1e-6) * weight + bias)
