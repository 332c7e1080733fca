"""RTSM's own pipeline, from its ingest queue on, with the given masks and embeddings as models."""

import sys
import time
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np
import torch
from rtsm.cfg import load_config
from rtsm.core.clock import SensorClock
from rtsm.core.datamodel import FramePacket, PinholeIntrinsics, PoseStamped, TimeBundle
from rtsm.engine import Models, build_runtime
from rtsm.evaluation.event_log import EventLogWriter
from rtsm.io.ingest_lanes import LaneConfig
from rtsm.models.segmentation import SegmentationResult

from peers.stopwatch import Stopwatch

# The pipeline imports the loader of its image model, which is never called here.
sys.modules["open_clip"] = ModuleType("open_clip")


class Adapter:
    def __init__(self, settings: dict[str, Any]) -> None:
        """`settings` are laid over RTSM's own, by dotted key."""
        config = load_config(set_values=[f"{key}={value}" for key, value in settings.items()])
        self._runtime = build_runtime(
            config,
            Models(segmenter=self, clip=self, vocab_clf=None),
            clock=SensorClock(),
            lane_cfg=LaneConfig.from_cfg(config, replay=True),
            event_log=EventLogWriter(enabled=False, configured_path=None),
        )
        self._size = [config["io"]["ros2"]["publish"]["marker_size_m"]] * 3  # it keeps no extent
        self._watch, self._count = Stopwatch(), 0
        self._things: list[dict[str, Any]] = []

    def observe(self, frame: dict[str, Any], things: list[dict[str, Any]]) -> float:
        """The CPU seconds that it took."""
        self._things, self._count = things, self._count + 1
        stamp, depth = round(frame["time"] * 1e9), frame["depth"]
        packet = FramePacket(
            time=TimeBundle(time.monotonic(), frame["time"], stamp, self._count),
            rgb=np.ascontiguousarray(frame["color"][..., ::-1]),  # BGR, by its contract
            depth_m=np.where(depth > 0, depth, np.float32("nan")),
            pose=PoseStamped(stamp, "world", frame["position"], frame["quaternion"]),
            intr=PinholeIntrinsics(*depth.shape[::-1], *frame["intrinsics"]),
            is_keyframe=bool(things),  # so that its gate turns no detection away
        )
        with self._watch.running():
            self._runtime.ingest_q.put(packet)
            self._runtime.pipeline.run_one_step()
        return self._watch.seconds

    def objects(self) -> list[Any]:
        """The confirmed ones: id, label, position and size."""
        return [
            (thing.id, thing.label_primary, thing.xyz_world.tolist(), self._size)
            for thing in self._runtime.wm.iter_objects()
            if thing.confirmed
        ]

    def segment(self, image: Any, vocab: Any = None) -> Any:
        with self._watch.paused():
            if not (things := self._things):
                return SegmentationResult()
            return SegmentationResult(
                masks=torch.from_numpy(np.stack([thing["mask"] for thing in things])),
                boxes=torch.tensor([thing["box"] for thing in things]),
                scores=torch.ones(len(things)),
                labels=[thing["label"] for thing in things],
            )

    def encode_images_batch(self, images: Sequence[Any], batch_size: int) -> torch.Tensor:
        with self._watch.paused():
            # The crops come in the order of the masks that it selected.
            ranked = self._runtime.pipeline._last_scoring_trace.entries
            chosen = [self._things[entry.mask_idx] for entry in ranked if entry.selected_topk]
            vectors = [thing["embedding"] for thing, _ in zip(chosen, images, strict=True)]
            return torch.from_numpy(np.stack(vectors))
