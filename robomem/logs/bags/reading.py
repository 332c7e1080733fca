"""The contents of a log that is a bag: pictures paired by their stamps, each with its pose."""

from pathlib import Path

import numpy as np

from robomem.geometry import Array
from robomem.logs.bags.bag import Bag
from robomem.logs.bags.cameras import Cameras
from robomem.logs.bags.picture_message import PictureMessage
from robomem.logs.bags.poses import PoseReader, Poses
from robomem.logs.bags.streams import Stream, find_streams
from robomem.logs.bags.timing import Stamps, check_parts, offset_between, read_stamps
from robomem.logs.bags.windows import Windows
from robomem.logs.contents import Contents, Dropped, Entry
from robomem.logs.depth_scale import MILLIMETRES
from robomem.logs.options import LogOptions
from robomem.logs.problems import Findings, Unusable
from robomem.logs.stamps import partners, parts_of

_FEW = 0.25  # the share of frames that find a partner, under which the clocks are blamed
_LATER = 0.15  # seconds by which depth may be received before or after its colour
_BATCH = 4096  # poses that are looked up at once

_NO_DEPTH = Dropped("no_depth", "No depth image was taken within 50 ms of the colour picture.")
_DAMAGED = Dropped("damaged_image", "A colour message cannot be read. Copy the bag again.")
_STRAY = Dropped("bad_stamp", "A picture's stamp is far out of line. Check the camera's clock.")


def read_bag(path: Path, options: LogOptions, findings: Findings, quick: bool) -> Contents:
    """If `quick`, only a few stretches of a large bag are read."""
    bag = Bag(path, findings)
    streams = find_streams(bag, options, findings)
    color, depth = streams.color, streams.depth
    pacer = color.topic if color else max(bag.topics.values(), key=len, default=None)
    windows = Windows.of(bag, pacer) if quick and pacer and not options.part else Windows()
    frames = [each.frame for each in (color, depth) if each]
    named = [*filter(None, [options.camera_frame]), *frames]
    reader = PoseReader(bag, named, color.name if color else "", windows, options, findings)
    cameras = Cameras(bag, streams, reader.tree, options, findings)
    try:
        poses = reader.poses()
    except Unusable as refusal:
        if frames or refusal.problems[0].code == "no_poses":  # else no frame's pose can be missed
            findings.refuse(refusal)
    findings.settle()
    assert color and depth

    pairing = _Pairing(bag, color, depth, windows, poses, options, findings)
    if bag.damaged:
        findings.warn(
            "damaged_messages",
            f"{len(bag.damaged)} message(s) in {path} cannot be read, and are left out. Of the "
            f"first, {bag.damaged[min(bag.damaged)]}. If it is a copy, copy it again.",
        )
    topics = zip(("color", "depth", "info", "depth_info"), vars(streams).values(), strict=True)
    return Contents(
        path,
        bag.format,
        *pairing.entries(),
        cameras.rig,
        usual_scale=MILLIMETRES,
        trajectory=pairing.poses_at,
        pose_lags=pairing.pose_lags(),
        unread=len(color.topic) - len(windows.rows(color.topic, margin=0)),
        choices={f"{kind}_topic": each.name for kind, each in topics if each} | poses.choices,
    )


class _Pairing:
    def __init__(
        self,
        bag: Bag,
        color: Stream,
        depth: Stream,
        windows: Windows,
        poses: Poses,
        options: LogOptions,
        findings: Findings,
    ) -> None:
        self._bag, self._poses, self._options = bag, poses, options
        wanted = (
            (color.topic, windows.rows(color.topic, 0)),
            (depth.topic, windows.rows(depth.topic, _LATER)),
        )
        read = read_stamps(bag, wanted, findings)
        whole = [each.only(np.isfinite(each.times)) for each in read]
        if lost := [each.topic.name for each in whole if not len(each.rows)]:
            cause = f"No message of {lost[0]} in {bag.path} can be read."
            raise Unusable("damaged_image", cause, "Copy the bag again.")
        clocks = {each.topic.name: each.times for each in whole}
        clocks |= {f"'{link.child}'": link.poses.stamps for link in poses.links if link.poses.moves}
        part = check_parts(bag, clocks, options.part)
        self._color, self._depth = (
            each.only(_in_part(each.times, part)).in_order() for each in whole
        )
        self._unplaced = [_DAMAGED] * (len(read[0].rows) - len(whole[0].rows))
        self._unplaced += [_STRAY] * int((parts_of(whole[0].times) == 0).sum())
        for link in poses.links:
            link.poses.keep_part(part)
            _check_link(link.child, link.poses.spoilt, link.parent, link.rivals, findings)

    def poses_at(self, times: Array) -> Array:
        times = times - (self._options.pose_offset or 0)
        batches = np.array_split(times, 1 + len(times) // _BATCH)
        return np.concatenate([self._poses.at(batch) for batch in batches])

    def entries(self) -> tuple[list[Entry | Dropped], list[float]]:
        """And their stamps. Those whose own cannot be trusted come last."""
        color, depth, offset = self._color, self._depth, self._options.depth_offset or 0
        stamps, poses = color.times.tolist(), self.poses_at(color.times)
        found = partners(stamps, (depth.times + offset).tolist())
        posed = np.asarray(np.isfinite(poses).all(axis=(1, 2)))
        if sum(each is not None for each in found) < _FEW * min(len(found), len(depth.rows)):
            raise self._out_of_step(depth.topic.name, depth.times, depth.lag, "--depth-offset")
        if not posed.any():
            raise self._unposed()
        no_pose = Dropped("no_pose", self._gaps(color.times[~posed][:1]))
        entries = [
            _NO_DEPTH
            if partner is None
            else Entry(self._picture(color, index), self._picture(depth, partner), poses[index])
            if posed[index]
            else no_pose
            for index, partner in enumerate(found)
        ]
        return [*entries, *self._unplaced], stamps + stamps[-1:] * len(self._unplaced)

    def pose_lags(self) -> tuple[float, ...]:
        firsts = [link.poses.stamps.min() for link in self._poses.links if link.poses.moves]
        lags = self._poses.lag - self._color.lag, *(self._color.times[0] - each for each in firsts)
        return tuple(float(lag) - (self._options.pose_offset or 0) for lag in lags)

    def _picture(self, stamps: Stamps, index: int) -> PictureMessage:
        return PictureMessage(self._bag, stamps.topic, int(stamps.rows[index]))

    def _gaps(self, times: Array) -> str:
        at = times - (self._options.pose_offset or 0)
        links = [link.child for link in self._poses.links if np.isnan(link.poses.at(at)).any()]
        return (
            f"The pose of '{next(iter(links), '')}' is not known at {times.sum():.2f}: it has a "
            "gap there, or had not begun. Keep localisation running, at 4 Hz or more."
        )

    def _unposed(self) -> Unusable:
        at = self._color.times - (self._options.pose_offset or 0)
        link = min(self._poses.links, key=lambda link: np.isfinite(link.poses.at(at)).sum())
        if not len(link.poses):
            cause = f"Every pose of '{link.child}' has a NaN, an infinity or no rotation."
            return Unusable("invalid_pose", cause, "Check the node that publishes it.")
        stamps, others = link.poses.stamps, [each for each in self._poses.links if each is not link]
        sound = any(each.poses.moves and np.isfinite(each.poses.at(at)).any() for each in others)
        if sound or (stamps.min() < at.min() and at.max() < stamps.max()):
            fix = f"To do without it, give --world-frame {link.child}."
            return Unusable(
                "no_pose",
                f"The pose of '{link.child}' in '{link.parent}' is known for no picture: it has "
                f"{len(stamps)} from {stamps.min():.1f} to {stamps.max():.1f}, and the pictures "
                f"run from {at.min():.1f} to {at.max():.1f}.",
                fix if sound else "Publish it at 4 Hz or more, on the camera's clock.",
            )
        name = f"the poses of '{link.child}'"
        return self._out_of_step(name, link.poses.stamps, self._poses.lag, "--pose-offset")

    def _out_of_step(self, name: str, stamps: Array, lag: float, flag: str) -> Unusable:
        color = self._color
        offset = offset_between(color.times, color.lag, stamps, lag)
        return Unusable(
            "clock_mismatch",
            f"In {self._bag.path}, the stamps of {name} do not meet those of {color.topic.name}: "
            f"they run from {stamps.min():.3f} to {stamps.max():.3f}, against "
            f"{color.times[0]:.3f} to {color.times[-1]:.3f}.",
            f"If the two are on different clocks, give {flag}={offset:.3f}.",
        )


def _in_part(stamps: Array, part: int) -> Array:
    parts = parts_of(stamps)
    return np.asarray(parts == min(part, parts.max()))


def _check_link(child: str, spoilt: int, parent: str, rivals: set[str], findings: Findings) -> None:
    if spoilt:
        findings.warn(
            "invalid_pose",
            f"{spoilt} pose(s) of '{child}' have a NaN, an infinity or no rotation, as when "
            "tracking is lost. They are left out, and so are pictures in the gaps that they leave.",
        )
    if rivals:
        findings.warn(
            "two_parents",
            f"tf puts '{child}' under '{parent}', which is used, but also under '{min(rivals)}'. "
            "Stop one of the two publishers, or take poses from a topic with --pose-topic.",
        )
