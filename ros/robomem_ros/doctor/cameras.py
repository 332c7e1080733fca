"""Each camera: its topics, its calibration, its pose, and whether they make a frame."""

from collections.abc import Iterator

import numpy as np

from robomem.diagnosis import Check, failed, passed, warned
from robomem.logs.ros import pictures
from robomem.logs.ros.camera_info import camera_of
from robomem_ros.doctor.listening import Heard, Tally
from robomem_ros.doctor.topics import Topics
from robomem_ros.msg import CompressedImage

_SLOW_HZ = 4.0
_RECENT_S = 4.0  # of pictures whose poses are looked up


def check(heard: Heard, topics: Topics) -> Iterator[Check]:
    for name, camera in heard.settings.cameras.items():
        images = {"color": camera.color, "depth": camera.depth}
        infos = {"calibration": (camera.info, camera.color)}
        if camera.depth_info and camera.depth:
            infos["depth calibration"] = camera.depth_info, camera.depth
        checks = [
            _image(f"{name} {what}", heard, heard.images[topic], topics, what == "depth")
            for what, topic in images.items()
            if topic
        ]
        for what, (info, image) in infos.items():
            checks.append(_calibration(f"{name} {what}", heard.infos[info], image, topics))
        if camera.maps and not camera.depth:
            fix = "Name its depth topic, or set maps to false."
            checks.append(failed(f"{name} depth", "It has none, and so cannot map.", fix))
        if optical := heard.senses.cameras[name].optical_frame:
            checks.append(_pose(f"{name} tf", heard, optical, heard.images[camera.color]))
        yield from checks
        if all(each.status != "failed" for each in checks):
            yield _frame(name, heard)


def _image(name: str, heard: Heard, tally: Tally, topics: Topics, is_depth: bool) -> Check:
    topic, packed = tally.topic, tally.kind is CompressedImage
    if not tally.arrivals:
        fix = "Start the camera's driver, or correct the name."
        if packed and topics.kind_of(topic.rpartition("/")[0]):
            fix = "Its raw topic is there: install image_transport_plugins where the driver runs."
        return topics.silent(name, topic, tally.kind, fix)
    try:
        encoding = pictures.encoding_of(message := tally.last)
        height, width = (pictures.depth_of if is_depth else pictures.color_of)(message).shape[:2]
    except ValueError as error:
        fix = "Name a topic of colour for `color`, and one of 16UC1 or 32FC1 for `depth`."
        return failed(name, f"{topic} cannot be read: {error}.", fix)
    if is_depth and encoding not in pictures.DEPTHS:
        fix = "Name a topic of 16UC1 or 32FC1: raw, or ending in /compressedDepth."
        return failed(name, f"{topic} is {encoding}, which holds no distances.", fix)
    if not is_depth and encoding in pictures.DEPTHS:
        return failed(name, f"{topic} is {encoding}, as depth is.", "Name the colour topic.")
    found = f"{topic}: {width}x{height} {encoding} at {tally.rate:.1f} Hz."
    fix = "Lower the resolution, raise the driver's rate, or use a faster network."
    if not packed:
        fix = f"Raw pictures are slow: name {topic}/compressed{'Depth' if is_depth else ''}."
    if tally.rate * heard.settings.guard.camera_age < 1:
        return failed(name, f"{found} The guard would find them stale.", fix)
    if not tally.arrivals[-1].stamp:
        return warned(name, f"{found} They have no stamps.", "Have the driver stamp them.")
    return warned(name, found, fix) if tally.rate < _SLOW_HZ else passed(name, found)


def _calibration(name: str, tally: Tally, image: str, topics: Topics) -> Check:
    if not tally.arrivals:
        return topics.silent(name, tally.topic, tally.kind, "Name the camera's camera_info topic.")
    try:
        lens = camera_of(tally.last, image).intrinsics
    except ValueError as error:
        why = str(getattr(error, "cause", error)).rstrip(".")
        fix = "Calibrate the camera, as with camera_calibration, and have its driver load that."
        return failed(name, f"{tally.topic} cannot be used: {why}.", fix)
    numbers = f"fx {lens.fx:.1f}, fy {lens.fy:.1f}, cx {lens.cx:.1f}, cy {lens.cy:.1f}"
    return passed(name, f"{tally.topic}: {numbers}.")


def _pose(name: str, heard: Heard, optical: str, color: Tally) -> Check:
    """The newest pictures may still be waiting for their poses, so one in a few must have it."""
    tf, stamps = heard.senses.tf, [stamp or now for stamp, now in color.arrivals]
    if not stamps:
        stamps = [heard.senses.now()]
    recent = [stamp for stamp in stamps if stamp >= stamps[-1] - _RECENT_S]
    posed = [stamp for stamp in recent if tf.pose(tf.world, optical, stamp) is not None]
    if not posed or stamps[-1] - posed[-1] > heard.settings.guard.tf_age:
        why = tf.why_not(optical, stamps[-1])
        return failed(name, why.cause, why.fix)
    count = f"{len(posed)} of the last {len(recent)} pictures"
    return passed(name, f"'{optical}' has a pose in '{tf.world}' at the stamps of {count}.")


def _frame(name: str, heard: Heard) -> Check:
    camera = heard.senses.cameras[name]
    if (frame := heard.frames.get(name) or camera.frame()) is None:
        why = camera.why_not()
        return failed(f"{name} frame", why.cause, why.fix)
    if frame.depth is None or not (known := frame.depth > 0).any():
        return passed(f"{name} frame", "Its pictures have a pose, and no depth.")
    depth = f"{known.mean():.0%} has depth, typically {np.median(frame.depth[known]):.1f} m"
    return passed(f"{name} frame", f"Colour, depth and pose fit together: {depth}.")
