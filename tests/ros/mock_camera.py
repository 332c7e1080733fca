"""A posed camera behind the mock bridge, on the wall clock."""

import threading
import time
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

import robomem
from mock_bridge import MockBridge
from robomem.geometry import rigid
from robomem.logs.ros import building
from robomem_ros.msg import to_dict
from stage import ROOM, shoot

VIEW = shoot(ROOM, 0)
CAMERA = {"color": "/color", "depth": "/depth", "info": "/info"}


class Slider:
    """A camera that slides along x at 1 m/s. `spoil` may change a topic's message, or drop it."""

    def __init__(self, bridge, spoil):
        self.bridge, self.spoil, self.began = bridge, spoil, time.time()
        self.stamp, self.paused = None, False

    def pose(self, stamp):
        return rigid(np.eye(3), (stamp - self.began, 0, 0)) @ VIEW.world_from_camera

    def publish(self):
        stamp = time.time()
        links = [(at, "map", "eye", self.pose(at)) for at in (stamp - 0.04, stamp + 0.03)]
        messages = {
            "/color": building.image(VIEW.color, stamp, "eye"),
            "/depth": building.image(VIEW.depth, stamp + 0.004, "eye"),
            "/info": building.camera_info(replace(VIEW, time=stamp), "eye"),
            "/tf": building.tf(links),
        }
        for topic, message in messages.items():
            if (message := self.spoil(topic, message)) is not None:
                self.bridge.publish(topic, to_dict(message, nulls=True))
        self.stamp = stamp


@contextmanager
def rigged(spoil=lambda topic, message: message):
    ended = threading.Event()
    with MockBridge() as bridge:
        rig = Slider(bridge, spoil)

        def run():
            while not ended.wait(0.1):
                rig.paused or rig.publish()

        (thread := threading.Thread(target=run)).start()
        try:
            yield rig
        finally:
            ended.set()
            thread.join()


def connect(rig, camera=(), **options):
    options = {"patience": 30, "guard": {"link_silence": 30}} | options
    cameras = {"eye": CAMERA | dict(camera)}
    return robomem.connect("ros", url=rig.bridge.url, cameras=cameras, **options)
