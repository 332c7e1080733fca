"""dimos's own SceneScanner and WorldBelief, with the given masks and embeddings as models."""

from pathlib import Path
from typing import Any

import numpy as np
from dimos.experimental.world_belief.scene_scan import SceneScanner
from dimos.experimental.world_belief.world_belief import WorldBelief, WorldBeliefConfig
from dimos.memory.store.memory import MemoryStore
from dimos.models.embedding.base import Embedding
from dimos.msgs.geometry_msgs.Pose import Pose
from dimos.msgs.sensor_msgs.CameraInfo import CameraInfo
from dimos.msgs.sensor_msgs.Image import Image, ImageFormat
from dimos.perception.detection.type.detection2d.imageDetections2D import ImageDetections2D
from dimos.perception.detection.type.detection2d.seg import Detection2DSeg

from peers.stopwatch import Stopwatch


class Adapter:
    def __init__(self, settings: dict[str, Any]) -> None:
        """`settings` are fields of WorldBeliefConfig. The gallery is on disk, as in its module."""
        import open3d  # noqa: F401  # or the first frame would pay for it

        gallery = {"history_path": str(Path("gallery.db").absolute())}
        self._belief = WorldBelief(WorldBeliefConfig(**gallery | settings))
        self._scanner = SceneScanner(self, visual_embedder=self)
        self._recording, self._watch = MemoryStore(max_size=1), Stopwatch()
        self._things: list[dict[str, Any]] = []
        self._by_crop: dict[bytes, Any] = {}

    def observe(self, frame: dict[str, Any], things: list[dict[str, Any]]) -> float:
        """The CPU seconds that it took."""
        self._things, time = things, frame["time"]
        pose = Pose(frame["position"].tolist(), frame["quaternion"].tolist())
        lens = CameraInfo.from_intrinsics(*frame["intrinsics"], *frame["depth"].shape[::-1])
        streams = {
            "color_image": Image(frame["color"], ImageFormat.RGB, "camera", time),
            "depth_image": Image(frame["depth"], ImageFormat.DEPTH, "camera", time),
            "camera_info": lens,
        }
        for name, message in streams.items():
            self._recording.stream(name, type(message)).append(message, ts=time, pose=pose)
        with self._watch.running():
            self._scanner.scan(self._recording, self._belief)
        return self._watch.seconds

    def objects(self) -> list[Any]:
        """The established ones that are not absent: id, label, position and size."""
        return [
            (thing.object_id, thing.name, thing.center.to_list(), thing.size.to_list())
            for thing in self._belief.present()
        ]

    def process_image(self, image: Any) -> Any:
        with self._watch.paused():
            found = [
                Detection2DSeg(
                    bbox=tuple(thing["box"]),
                    track_id=-1,
                    class_id=0,
                    confidence=1.0,
                    name=thing["label"],
                    ts=image.ts,
                    image=image,
                    mask=thing["mask"].astype(np.uint8) * 255,
                )
                for thing in self._things
            ]
            self._by_crop = {
                detection.cropped_image(padding=0).data.tobytes(): thing["embedding"]
                for detection, thing in zip(found, self._things, strict=True)
            }
            return ImageDetections2D(image, found)

    def embed(self, *crops: Any) -> list[Any]:
        with self._watch.paused():
            vectors = [self._by_crop.get(crop.data.tobytes()) for crop in crops]
            if any(vector is None for vector in vectors):
                # An Exception would only be logged, and dimos would go on without embeddings.
                raise SystemExit("dimos asked for a crop that is none of the given ones.")
            return [Embedding(vector) for vector in vectors]
