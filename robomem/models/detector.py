"""An object detector from transformers, with a fixed label set or zero-shot, as a Detector."""

from typing import Any

import torch
from PIL import Image
from transformers import (
    MODEL_FOR_ZERO_SHOT_OBJECT_DETECTION_MAPPING,
    AutoConfig,
    AutoImageProcessor,
    AutoModelForObjectDetection,
    AutoModelForZeroShotObjectDetection,
    AutoProcessor,
    ResNetConfig,
)

from robomem.detection import Detection
from robomem.geometry import Array
from robomem.models import ModelConfig
from robomem.models.loading import choose_device, fetch, load_weights


class TransformersDetector:
    """DETR, RT-DETR, YOLOS and the like; or OWL-ViT, OWLv2 and Grounding DINO, given prompts."""

    def __init__(self, name: str, config: ModelConfig) -> None:
        self._config = config
        self._device, self._dtype = choose_device(config)

        def load(**options: Any) -> tuple[bool, Any, Any]:
            architecture = AutoConfig.from_pretrained(name, **options)
            zero_shot = type(architecture) in MODEL_FOR_ZERO_SHOT_OBJECT_DETECTION_MAPPING
            model = load_weights(
                AutoModelForZeroShotObjectDetection if zero_shot else AutoModelForObjectDetection,
                name,
                key_mapping=_replace_timm_resnet(architecture),
                config=architecture,
                dtype=self._dtype,
                **options,
            )
            processor = AutoProcessor if zero_shot else AutoImageProcessor
            # Convolutions are a fifth faster in this layout.
            model = model.to(self._device, memory_format=torch.channels_last)
            return zero_shot, model, processor.from_pretrained(name, **options)

        self._zero_shot, self._model, self._processor = fetch(name, "models.detector", load)

    @torch.inference_mode()
    def detect(self, image: Array) -> list[Detection]:
        run = self._prompted if self._zero_shot else self._unprompted
        labels, found = run(Image.fromarray(image))
        scores, boxes = found["scores"].tolist(), found["boxes"].tolist()
        return [
            Detection((left, top, right, bottom), label or None, score)
            for label, score, (left, top, right, bottom) in zip(labels, scores, boxes, strict=True)
            if right > left and bottom > top
        ]

    def _unprompted(self, picture: Image.Image) -> tuple[list[str], Any]:
        size = self._size(self._processor, picture)
        inputs = self._processor(picture, return_tensors="pt", **size)
        (found,) = self._processor.post_process_object_detection(
            self._run(inputs),
            threshold=self._config.detector_threshold,
            target_sizes=[(picture.height, picture.width)],
        )
        return [self._model.config.id2label[label] for label in found["labels"].tolist()], found

    def _prompted(self, picture: Image.Image) -> tuple[list[str], Any]:
        prompts = [list(self._config.detector_prompts)]
        size = self._size(self._processor.image_processor, picture)
        inputs = self._processor(images=picture, text=prompts, return_tensors="pt", **size)
        (found,) = self._processor.post_process_grounded_object_detection(
            self._run(inputs),
            threshold=self._config.detector_threshold,
            target_sizes=[(picture.height, picture.width)],
            text_labels=prompts,
        )
        # Grounding DINO answers with a stretch of the joined prompts, which may hold several.
        texts = found["text_labels"][: len(found["scores"])]
        named = [max((p for p in prompts[0] if p in text), key=len, default="") for text in texts]
        return named, found

    def _size(self, image_processor: Any, picture: Image.Image) -> dict[str, Any]:
        """DETR's own choice blows a picture up to 800 pixels, which triples its time."""
        short = self._config.detector_size
        if short is None or not image_processor.size.get("longest_edge"):
            return {}
        short = min(short, *picture.size)
        return {"size": {"shortest_edge": short, "longest_edge": 2 * short}}

    def _run(self, inputs: Any) -> Any:
        outputs = self._model(**inputs.to(device=self._device, dtype=self._dtype))
        # Scaling to pixels in bfloat16 would round a box's edges by several pixels.
        outputs.logits, outputs.pred_boxes = outputs.logits.float(), outputs.pred_boxes.float()
        return outputs


def _replace_timm_resnet(architecture: Any) -> dict[str, str] | None:
    """Swap a DETR's timm ResNet for transformers' own, and say how its weights are renamed.

    The two are the same network, and timm would bring in torchvision.
    """
    depths = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}
    backbone = getattr(getattr(architecture, "backbone_config", None), "backbone", None)
    if architecture.model_type != "detr" or backbone not in depths or architecture.dilation:
        return None
    architecture.backbone_config = ResNetConfig.from_dict(
        {"depths": depths[backbone], "out_features": ["stage4"]}
    )
    renames = {
        r"model\.conv1\.": "model.embedder.embedder.convolution.",
        r"model\.bn1\.": "model.embedder.embedder.normalization.",
        r"\.downsample\.0\.": ".shortcut.convolution.",
        r"\.downsample\.1\.": ".shortcut.normalization.",
    }
    for i in range(4):
        renames[rf"model\.layer{i + 1}\."] = f"model.encoder.stages.{i}.layers."
    for i in range(3):
        renames[rf"\.conv{i + 1}\."] = f".layer.{i}.convolution."
        renames[rf"\.bn{i + 1}\."] = f".layer.{i}.normalization."
    return renames
