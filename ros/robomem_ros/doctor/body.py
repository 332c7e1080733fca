"""Where the base is, where the joints are, and the URDF that joins them."""

import math
from collections.abc import Iterator

from robomem.diagnosis import Check, failed, passed
from robomem.errors import RobomemError, suggest
from robomem_ros.doctor.listening import Heard, Tally
from robomem_ros.doctor.topics import Topics
from robomem_ros.msg import String
from robomem_ros.robot.model import Model


def check(heard: Heard, topics: Topics) -> Iterator[Check]:
    if heard.settings.base_frame:
        yield _base(heard, heard.settings.base_frame)
    if heard.joints:
        yield _joints(heard, heard.joints, topics)
        yield _urdf(heard, topics)


def _base(heard: Heard, base: str) -> Check:
    senses, world = heard.senses, heard.settings.world_frame
    pose, now = senses.world_from_base(), _robots_now(heard)
    if pose is None or now - senses.posed_until > heard.settings.guard.tf_age:
        why = senses.tf.why_not(base, now)
        return failed("base tf", why.cause, why.fix)
    return passed("base tf", f"'{base}' is at ({pose[0, 3]:.2f}, {pose[1, 3]:.2f}) in '{world}'.")


def _joints(heard: Heard, tally: Tally, topics: Topics) -> Check:
    settings, known, name = heard.settings, heard.senses.joints.at(), "joint states"
    if not tally.arrivals:
        return topics.silent(name, tally.topic, tally.kind, "Start the joint state broadcaster.")
    if lacking := [joint for joint in settings.driven_joints if joint not in known]:
        found = f"{tally.topic} gives no position of {', '.join(lacking)}."
        return failed(name, found, suggest(lacking[0], known))
    if (age := _robots_now(heard) - heard.senses.jointed_until) > settings.guard.tf_age:
        found = f"A joint's state in {tally.topic} is {age:.1f} s older than the pictures."
        return failed(name, found, "Keep its broadcaster running, on the camera's clock.")
    return passed(name, f"{tally.topic}: {len(known)} joints at {tally.rate:.0f} Hz.")


def _urdf(heard: Heard, topics: Topics) -> Check:
    if (text := heard.senses.urdf) is None:
        fix = "Start robot_state_publisher, or name the file as `urdf`."
        return topics.silent("URDF", heard.settings.description, String, fix)
    try:
        Model(text, heard.settings)
    except RobomemError as error:
        return failed("URDF", error.cause, error.fix)
    return passed("URDF", "It has every joint and link that is named.")


def _robots_now(heard: Heard) -> float:
    """By its pictures if there are any, so that a wrong clock fails only the clock's check."""
    latest = heard.senses.main.latest
    return latest if math.isfinite(latest) else heard.senses.now()
