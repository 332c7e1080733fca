"""A vision-language model from transformers, such as SmolVLM, as a VLM."""

import copy
import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from robomem.geometry import Array
from robomem.models import ModelConfig
from robomem.models.loading import choose_device, fetch, load_weights


class TransformersVLM:
    """Any image-text-to-text model that has a chat template."""

    def __init__(self, name: str, config: ModelConfig) -> None:
        self._device, self._dtype = choose_device(config)

        def load(**options: Any) -> tuple[Any, Any]:
            model = load_weights(AutoModelForImageTextToText, name, dtype=self._dtype, **options)
            return model.to(self._device), AutoProcessor.from_pretrained(name, **options)

        self._model, self._processor = fetch(name, "models.vlm", load)
        self._smol = self._model.config.model_type in ("idefics3", "smolvlm")
        if self._smol:  # it would cut a picture into up to 17 tiles, at a second or more each
            self._processor.image_processor.do_image_splitting = False
        self._seen: tuple[bytes, Any] = b"", None

    @torch.inference_mode()
    def score(self, question: str, answers: Sequence[str], images: Sequence[Array] = ()) -> Array:
        content = [*({"type": "image"} for _ in images), {"type": "text", "text": question}]
        prompt = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        asked = self._model(**self._inputs(prompt, images), use_cache=True, logits_to_keep=1)
        # After "Assistant:" a reply starts with a space, which is part of its first token.
        space = "" if prompt[-1].isspace() else " "
        return np.array([self._likelihood(asked, space + answer) for answer in answers])

    def _inputs(self, prompt: str, images: Sequence[Array]) -> dict[str, Any]:
        pictures = [[Image.fromarray(image) for image in images]] if len(images) else None
        batch = self._processor(text=[prompt], images=pictures, return_tensors="pt")
        inputs = dict(batch.to(device=self._device, dtype=self._dtype))
        if pictures and self._smol:  # the pictures cost most, and are often asked about again
            pixels, mask = inputs.pop("pixel_values"), inputs.pop("pixel_attention_mask")
            key = hashlib.sha256(pixels.float().cpu().numpy().tobytes()).digest()
            if key != self._seen[0]:
                self._seen = key, self._model.get_image_features(pixels, mask).pooler_output
            inputs["image_hidden_states"] = self._seen[1]
        return inputs

    def _likelihood(self, asked: Any, answer: str) -> float:
        ids = self._processor.tokenizer(answer, add_special_tokens=False).input_ids
        tokens, logits = torch.tensor([ids], device=self._device), asked.logits
        if len(ids) > 1:
            cache = copy.deepcopy(asked.past_key_values)
            rest = self._model(input_ids=tokens[:, :-1], past_key_values=cache)
            logits = torch.cat([logits, rest.logits], dim=1)
        return float(logits.float().log_softmax(dim=-1).gather(2, tokens[..., None]).sum())
