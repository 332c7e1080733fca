"""Which of a bag's topics are the camera's. Each choice has an option that overrides it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from robomem.errors import suggest
from robomem.logs.bags.bag import Bag, Topic
from robomem.logs.options import LogOptions, flag
from robomem.logs.problems import Findings, Unusable
from robomem.logs.ros import pictures
from robomem.logs.ros.messages import CAMERA_INFO, COMPRESSED, IMAGE, frame_of

OWN = "/robomem/"
"""Where a recorded episode keeps what is not for mapping."""
_TRIES = 5  # of a topic's first messages, for one that is whole
_NOT_DEPTH = re.compile(r"(^|[/_])(ir|infra\w*|disparity|confidence|thermal)([/_]|$)", re.I)
_PAINTED_DEPTH = re.compile(r"/depth(/|$)|colori[sz]ed|colormap", re.I)


@dataclass(frozen=True, eq=False)
class Stream:
    """A topic, with the frame and the encoding of its first message."""

    topic: Topic
    frame: str
    encoding: str = ""

    @property
    def name(self) -> str:
        return self.topic.name

    @property
    def camera(self) -> str:
        """The namespace, which a camera's raw, rectified and compressed topics share."""
        name = re.sub(r"/compressed(Depth)?$", "", self.name)
        return name.rpartition("/")[0] or name

    @property
    def is_depth(self) -> bool:
        cut_down = self.encoding in pictures.GRAYS and "depth" in self.name.lower()
        return cut_down or self.encoding in pictures.DEPTHS


@dataclass(frozen=True)
class Streams:
    """What is None has been refused in the findings, or is not needed."""

    color: Stream | None
    depth: Stream | None
    color_info: Stream | None
    depth_info: Stream | None


def find_streams(bag: Bag, options: LogOptions, findings: Findings) -> Streams:
    images, infos = image_streams(bag), [_stream(bag, each) for each in bag.of_kind(CAMERA_INFO)]
    color = _named(images, options, "color_topic", bag)
    depth = _named(images, options, "depth_topic", bag)
    own = [each for each in images if not each.name.startswith(OWN)]
    depths = [depth] if depth else _depths(own)
    color = color or _only_camera(colors(own), depths, bag, findings)
    if color is None:
        findings.refuse(_lacks(bag, "no_color", "colour pictures", "color_topic", images))
    elif color.encoding in pictures.GRAYS:
        findings.warn("gray_pictures", f"{color.name} has no colour, so names will be less sure.")
    if not depths:
        findings.refuse(_lacks(bag, "no_depth", "depth images", "depth_topic", images))
    depth = max(depths, key=lambda each: _suits(each, color), default=None)
    return Streams(
        color,
        depth,
        _named(infos, options, "info_topic", bag) or _info_for(color, depth, infos),
        _named(infos, options, "depth_info_topic", bag) or _info_for(depth, color, infos),
    )


def image_streams(bag: Bag) -> list[Stream]:
    return [_stream(bag, topic) for topic in bag.of_kind(IMAGE, COMPRESSED)]


def colors(images: Sequence[Stream]) -> list[Stream]:
    """The best topic of each camera, in the order in which they begin. Gray is a last resort."""
    found = [each for each in images if not each.is_depth and not _PAINTED_DEPTH.search(each.name)]
    found = [each for each in found if "_to_depth" not in each.name] or found  # these have holes
    found = [each for each in found if each.encoding not in pictures.GRAYS] or found
    found.sort(key=lambda each: (bool(each.encoding), *_quality(each)))
    best = {each.camera: each for each in found}
    return sorted(best.values(), key=lambda each: each.topic.places[0])


def unknown_topic(bag: Bag, name: str, option: str, valid: Sequence[str]) -> Unusable:
    what = f"is a {bag.topics[name].kind}" if name in bag.topics else "has no message"
    fix = suggest(name, valid) if valid else "No topic is of a type that it takes."
    return Unusable("missing_topic", f"{name} {what} in {bag.path}, so it is no {option}.", fix)


def _stream(bag: Bag, topic: Topic) -> Stream:
    for _, message in bag.whole(topic, range(min(_TRIES, len(topic)))):
        with suppress(ValueError):
            encoding = "" if topic.kind == CAMERA_INFO else pictures.encoding_of(message)
            return Stream(topic, frame_of(message), encoding)
    return Stream(topic, "", "16uc1" if "depth" in topic.name.lower() else "")


def _named(streams: list[Stream], options: LogOptions, option: str, bag: Bag) -> Stream | None:
    by_name, name = {each.name: each for each in streams}, getattr(options, option)
    if name is not None and name not in by_name:
        raise unknown_topic(bag, name, flag(option), [*by_name])
    return by_name.get(name)


def _depths(images: list[Stream]) -> list[Stream]:
    found = [each for each in images if each.is_depth and not _NOT_DEPTH.search(each.name)]
    found = [each for each in found if each.encoding in pictures.DEPTHS] or found
    return found or [each for each in images if _PAINTED_DEPTH.search(each.name)]


def _only_camera(
    cameras: list[Stream], depths: list[Stream], bag: Bag, findings: Findings
) -> Stream | None:
    """A camera to which no depth topic is nearest, such as a robot's rear one, is no candidate."""
    candidates = [
        camera
        for camera in cameras
        if any(_kinship(d, camera) == max(_kinship(d, other) for other in cameras) for d in depths)
    ] or cameras[:1]
    # One device may offer its pictures under several names.
    ranked = sorted(candidates, key=lambda each: "preview" in each.name)
    devices = {(each.name.split("/")[1], each.frame): each for each in reversed(ranked)}
    candidates = [each for each in candidates if each in devices.values()]
    if len(candidates) > 1 and not any(name.startswith(OWN) for name in bag.topics):
        listed = "; ".join(f"{each.name} ({len(each.topic)} pictures)" for each in candidates)
        findings.refuse(
            Unusable(
                "several_cameras",
                f"{bag.path} has {len(candidates)} cameras: {listed}.",
                f"Choose one, as in --color-topic {candidates[0].name}. Replay the bag once for "
                "each that you want.",
            )
        )
    return next(iter(candidates), None)


def _suits(depth: Stream, color: Stream | None) -> tuple[float, ...]:
    kinship = _kinship(depth, color) if color else ()
    return *kinship, "depth" in depth.name.lower(), *_quality(depth)


def _kinship(one: Stream, other: Stream) -> tuple[int, bool]:
    return _shared(one.name, other.name), bool(one.frame) and one.frame == other.frame


def _shared(one: str, other: str) -> int:
    """How many leading parts two names have in common."""
    alike = map(str.__eq__, one.split("/")[1:], other.split("/")[1:])
    return len([*takewhile(bool, alike)])


def _quality(stream: Stream) -> tuple[int, bool, bool]:
    """Topics within a factor of two in length count as equally long."""
    length = len(stream.topic).bit_length()
    return length, stream.topic.kind == IMAGE, "rect" in stream.name


def _info_for(image: Stream | None, other: Stream | None, infos: list[Stream]) -> Stream | None:
    """The one beside the image or in its frame, unless it belongs more to the `other` image."""
    if image is None:
        return None
    for info in sorted(infos, key=lambda each: _kinship(each, image), reverse=True):
        shared, same_frame = _kinship(info, image)
        nearer = other is None or shared > _shared(info.name, other.name)
        if same_frame or (shared and nearer) or (len(infos) == 1 and not image.is_depth):
            return info
    return None


def _lacks(bag: Bag, code: str, what: str, option: str, images: list[Stream]) -> Unusable:
    listed = ", ".join(f"{each.name} ({each.encoding or 'unreadable'})" for each in images[:8])
    if images:
        fix = f"Its images are {listed}. Record them too, or name one of those with {flag(option)}."
    else:
        fix = "It has no Image or CompressedImage topic. Record the camera's topics too."
    return Unusable(code, f"{bag.path} has no {what}.", fix)
