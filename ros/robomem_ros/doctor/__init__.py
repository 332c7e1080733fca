"""`robomem doctor` for a ROS 2 robot. It only listens, and so moves nothing."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from robomem.config_text import validated
from robomem.diagnosis import Check, failed, passed, warned
from robomem_ros.doctor import body, cameras, clock, controls
from robomem_ros.doctor.listening import Heard
from robomem_ros.doctor.topics import Topics
from robomem_ros.node import spin
from robomem_ros.robot.robot import open_node
from robomem_ros.robot.settings import RosSettings

_LINK_S = 3.0


def examine(**options: Any) -> Iterator[Check]:
    """The options are the fields of `RosSettings`."""
    settings = validated(RosSettings, options)
    with ExitStack() as opened:
        nodes = []
        for name in ("robomem_doctor", "robomem_doctor_eyes"):
            nodes.append(node := open_node(name, settings))
            opened.callback(node.destroy_node)
            if not node.wait_for_link(min(settings.patience, _LINK_S)) and (why := node.link_error):
                yield failed("connection", why.cause, why.fix)
                return
            threading.Thread(target=spin, args=[node], name=name, daemon=True).start()
        yield passed("connection", f"rosbridge answers at {settings.url}.")
        topics = Topics(nodes[0].get_topic_names_and_types())  # before our subscriptions add to it
        if not topics.listed:
            fix = "Start rosapi beside rosbridge, as rosbridge.launch.py does."
            yield warned("rosapi", "It is not there, so no topic's name or type is checked.", fix)
        heard = Heard(settings, *nodes)
        heard.listen()
        if lost := heard.senses.lost_link():
            yield failed("connection", lost.cause, lost.fix)
            return
        # All at once, since only the last few seconds of tf are kept.
        yield from [*clock.check(heard), *cameras.check(heard, topics), *body.check(heard, topics)]
        for camera in heard.senses.cameras.values():
            camera.stop_listening()
        heard.stop_counting()
        yield from controls.check(heard, topics, nodes[0])
