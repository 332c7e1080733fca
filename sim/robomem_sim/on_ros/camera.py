"""An RGB-D camera's driver. It renders and encodes only what somebody subscribes to."""

import struct

import cv2
import numpy as np

from robomem.frame import Frame
from robomem.geometry import Array
from robomem_sim.home import sensor
from robomem_sim.home.robot import LENSES, HomeRobot
from robomem_sim.on_ros import outgoing
from robomem_sim.on_ros.graph import Delivery, Graph, Message, Topic
from robomem_sim.on_ros.settings import SimRobotSettings

_DEPTH_HEADER = struct.pack("<iff", 0, 0, 0)  # its numbers matter only for depth in floats
_STORED = [cv2.IMWRITE_PNG_COMPRESSION, 0]
if hasattr(cv2, "IMWRITE_PNG_FILTER"):  # older OpenCV tries every filter on every row
    _STORED += [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE]


class Camera:
    """Colour and depth are registered, and have one stamp."""

    def __init__(
        self, graph: Graph, home: HomeRobot, name: str, settings: SimRobotSettings
    ) -> None:
        self._graph, self._home, self._name, self._settings = graph, home, name, settings
        self._frame = f"{name}_camera"
        self._info = self._advertise("color/camera_info", "CameraInfo")
        self._encoders = {
            self._advertise("color/image_raw", "Image"): self._raw_color,
            self._advertise("color/image_raw/compressed", "CompressedImage"): self._jpeg,
            self._advertise("depth/image_raw", "Image"): self._raw_depth,
            self._advertise("depth/image_raw/compressedDepth", "CompressedImage"): self._png,
        }
        self._calibration = _calibration(settings.width, settings.height, LENSES[name][0])

    def publish(self) -> None:
        graph, header = self._graph, {"header": outgoing.header(self._home.now(), self._frame)}
        if graph.wanted(self._info):
            graph.publish(self._info, header | self._calibration)
        if wanted := [topic for topic in self._encoders if graph.wanted(topic)]:
            picture = self._home.picture(self._name)
            # All are encoded first, so that a slow reader's newest ones are of the same picture.
            for topic, message in [(topic, self._encoders[topic](picture)) for topic in wanted]:
                graph.publish(topic, header | message)

    def _advertise(self, name: str, kind: str) -> Topic:
        topic = Topic(f"/{self._frame}/{name}", f"sensor_msgs/msg/{kind}", Delivery.SENSOR)
        self._graph.advertise(topic)
        return topic

    def _raw_color(self, picture: Frame) -> Message:
        return _image(picture.color, "rgb8")

    def _raw_depth(self, picture: Frame) -> Message:
        return _image(_millimetres(picture), "16UC1")

    def _jpeg(self, picture: Frame) -> Message:
        bgr = cv2.cvtColor(picture.color, cv2.COLOR_RGB2BGR)
        _, data = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, self._settings.jpeg_quality])
        return {"format": "rgb8; jpeg compressed bgr8", "data": data.tobytes()}

    def _png(self, picture: Frame) -> Message:
        options = [] if self._settings.pack_depth else _STORED  # OpenCV's default is its fastest
        _, data = cv2.imencode(".png", _millimetres(picture), options)
        return {"format": "16UC1; compressedDepth png", "data": _DEPTH_HEADER + data.tobytes()}


def _millimetres(picture: Frame) -> Array:
    assert picture.depth is not None
    return np.asarray(np.rint(picture.depth * 1000), "<u2")


def _image(pixels: Array, encoding: str) -> Message:
    height, width = pixels.shape[:2]
    layout = {"height": height, "width": width, "step": pixels.nbytes // height}
    return layout | {"encoding": encoding, "is_bigendian": 0, "data": pixels.tobytes()}


def _calibration(width: int, height: int, fov_deg: float) -> Message:
    lens = sensor.intrinsics(width, height, fov_deg)
    p = np.array([[lens.fx, 0, lens.cx, 0], [0, lens.fy, lens.cy, 0], [0, 0, 1, 0]], float)
    return {
        "height": height,
        "width": width,
        "distortion_model": "plumb_bob",
        "d": [0.0] * 5,
        "k": p[:, :3].ravel().tolist(),
        "r": np.eye(3).ravel().tolist(),
        "p": p.ravel().tolist(),
        "binning_x": 0,
        "binning_y": 0,
        "roi": {"x_offset": 0, "y_offset": 0, "height": 0, "width": 0, "do_rectify": False},
    }
