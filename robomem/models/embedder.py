"""An image-text model from transformers, such as SigLIP or CLIP, as an Embedder."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel, AutoProcessor

from robomem.geometry import Array
from robomem.models import ModelConfig, token_merging
from robomem.models.loading import choose_device, fetch, load_weights

_BATCH = 16


class TransformersEmbedder:
    """Any model that has `get_image_features`, `get_text_features` and a `logit_scale`."""

    def __init__(self, name: str, config: ModelConfig) -> None:
        self._device, self._dtype = choose_device(config)

        def load(**options: Any) -> tuple[Any, Any]:
            model = load_weights(AutoModel, name, dtype=self._dtype, **options)
            if not hasattr(model, "get_image_features") or not hasattr(model, "logit_scale"):
                raise ValueError("it does not put pictures and text in one space, as SigLIP does.")
            return model.to(self._device), AutoProcessor.from_pretrained(name, **options)

        self._model, self._processor = fetch(name, "models.embedder", load)
        self.sharpness = float(self._model.logit_scale.detach().float().exp())
        siglip = self._model.config.model_type == "siglip"  # what the short cuts were measured on
        self._merging = siglip and config.token_merging

    def embed_images(self, images: Sequence[Array]) -> Array:
        def features(batch: Sequence[Array]) -> Any:
            pictures = [Image.fromarray(image) for image in batch]
            inputs = self._processor.image_processor(pictures, return_tensors="pt")
            inputs = inputs.to(self._device, self._dtype)
            if self._merging:
                return token_merging.image_features(self._model.vision_model, inputs.pixel_values)
            return self._model.get_image_features(**inputs).pooler_output

        return _in_batches(features, images)

    def embed_texts(self, texts: Sequence[str]) -> Array:
        def features(batch: Sequence[str]) -> Any:
            # SigLIP pools its last token, so it is right only at the length it was trained on.
            inputs = self._processor.tokenizer(
                list(batch),
                padding="max_length",
                max_length=self._model.config.text_config.max_position_embeddings,
                truncation=True,
                return_tensors="pt",
            )
            return self._model.get_text_features(**inputs.to(self._device)).pooler_output

        return _in_batches(features, texts)


@torch.inference_mode()
def _in_batches(features: Callable[[Sequence[Any]], Any], items: Sequence[Any]) -> Array:
    batches = [features(items[i : i + _BATCH]) for i in range(0, len(items), _BATCH)]
    return np.asarray(torch.nn.functional.normalize(torch.cat(batches).float(), dim=1).cpu())
