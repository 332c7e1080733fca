"""A vision-language model from transformers, such as SmolVLM, as a VLM."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from robomem.geometry import Array
from robomem.models import ModelConfig
from robomem.models.loading import choose_device, fetch, load_weights

_REPLY = 24  # tokens


class TransformersVLM:
    """Any image-text-to-text model that has a chat template."""

    def __init__(self, name: str, config: ModelConfig) -> None:
        self._device, self._dtype = choose_device(config)

        def load(**options: Any) -> tuple[Any, Any]:
            model = load_weights(AutoModelForImageTextToText, name, dtype=self._dtype, **options)
            return model.to(self._device), AutoProcessor.from_pretrained(name, **options)

        self._model, self._processor = fetch(name, "models.vlm", load)
        if self._model.config.model_type in ("idefics3", "smolvlm"):
            # It would cut a picture into up to 17 tiles, at a second or more each.
            self._processor.image_processor.do_image_splitting = False
            # The argument for passing features back in changes with the version of transformers,
            # which ignores a wrong one and answers without the picture.
            inner = self._model.model
            inner.get_image_features = _remembering(inner.get_image_features)

    @torch.inference_mode()
    def score(self, question: str, answers: Sequence[str], images: Sequence[Array] = ()) -> Array:
        prompt = self._prompt(question, images)
        # After "Assistant:" a reply starts with a space, which is part of its first token.
        space = "" if prompt[-1].isspace() else " "
        passes: dict[tuple[int, ...], Any] = {}  # answers of one token all share one
        scores = []
        for answer in answers:
            ids = self._processor.tokenizer(space + answer, add_special_tokens=False).input_ids
            if (start := tuple(ids[:-1])) not in passes:
                inputs = self._inputs(prompt + space + answer, images)
                logits = self._model(**inputs, use_cache=False, logits_to_keep=len(ids) + 1).logits
                passes[start] = logits[0, :-1].float().log_softmax(dim=-1)
            scores.append(float(passes[start][range(len(ids)), ids].sum()))
        return np.array(scores)

    @torch.inference_mode()
    def reply(self, question: str, images: Sequence[Array] = ()) -> str:
        inputs = self._inputs(self._prompt(question, images), images)
        tokens = self._model.generate(**inputs, max_new_tokens=_REPLY, do_sample=False)
        own = tokens[0, inputs["input_ids"].shape[1] :]
        return str(self._processor.tokenizer.decode(own, skip_special_tokens=True)).strip()

    def _prompt(self, question: str, images: Sequence[Array]) -> str:
        content = [*({"type": "image"} for _ in images), {"type": "text", "text": question}]
        messages = [{"role": "user", "content": content}]
        return str(self._processor.apply_chat_template(messages, add_generation_prompt=True))

    def _inputs(self, prompt: str, images: Sequence[Array]) -> dict[str, Any]:
        pictures = [[Image.fromarray(image) for image in images]] if len(images) else None
        batch = self._processor(text=[prompt], images=pictures, return_tensors="pt")
        return dict(batch.to(device=self._device, dtype=self._dtype))


def _remembering(encode: Callable[..., Any]) -> Callable[..., Any]:
    """Encoding pictures takes most of the time, and the last ones are often asked about again."""
    last: list[Any] = []

    def remembered(pixel_values: torch.Tensor, *arguments: Any, **options: Any) -> Any:
        if not last or not torch.equal(last[0], pixel_values):
            last[:] = pixel_values, encode(pixel_values, *arguments, **options)
        return last[1]

    return remembered
