"""Which depth image and which pose go with each colour picture.

Files are matched by the number or stamp in their names, so a missing one costs only its own frame.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from robomem.geometry import Array
from robomem.logs.contents import Dropped, Entry
from robomem.logs.files import frame_numbers
from robomem.logs.folders.picture_file import PictureFile
from robomem.logs.folders.pose_files import Poses
from robomem.logs.problems import Findings, Unusable
from robomem.logs.stamps import are_stamps, in_seconds, partners, pose_at

Stamped = list[tuple[float, Path]]


@dataclass(frozen=True)
class Shots:
    """Colour and depth files side by side, in order.

    Attributes:
        files: Colour and depth for each frame, or why one of them is lacking.
        keys: Each frame's stamp in seconds if `timed`, else its number; None without either.
    """

    files: list[tuple[Path, Path] | Dropped]
    keys: list[float] | None
    timed: bool = False


@dataclass(frozen=True)
class Posed:
    """The fields are those of `Contents`."""

    entries: list[Entry | Dropped]
    stamps: list[float] | None
    trajectory: Callable[[Array], Array] | None


def pair_by_name(colors: list[Path], depths: list[Path]) -> Shots:
    """Pair sorted files by the stamps or numbers in their names, else one for one."""
    color_keys, depth_keys = frame_numbers(colors), frame_numbers(depths)
    if color_keys and depth_keys:
        if are_stamps(color_keys) and are_stamps(depth_keys):
            return pair_by_stamp(
                list(zip(in_seconds(color_keys), colors, strict=True)),
                list(zip(in_seconds(depth_keys), depths, strict=True)),
            )
        color_of = dict(zip(color_keys, colors, strict=True))
        depth_of = dict(zip(depth_keys, depths, strict=True))
        if color_of.keys() & depth_of.keys():
            keys = sorted(color_of.keys() | depth_of.keys())
            return Shots([_both(color_of.get(key), depth_of.get(key)) for key in keys], keys)
    color_stems, depth_stems = {path.stem for path in colors}, {path.stem for path in depths}
    if len(colors) != len(depths) or (color_stems & depth_stems and color_stems != depth_stems):
        raise Unusable(
            "unpaired",
            f"The names of the {len(colors)} colour pictures in {colors[0].parent} do not say "
            f"which of the {len(depths)} depth images goes with each.",
            "Give both files of a frame the same number, or restore the missing files.",
        )
    return Shots(list(zip(colors, depths, strict=True)), color_keys)


def pair_by_stamp(colors: Stamped, depths: Stamped) -> Shots:
    """Give each colour picture the depth image that was taken with it."""
    colors, depths = sorted(colors), sorted(depths)
    stamps = [stamp for stamp, _ in colors]
    found = partners(stamps, [stamp for stamp, _ in depths])
    files = [
        _both(color, None if index is None else depths[index][1])
        for (_, color), index in zip(colors, found, strict=True)
    ]
    return Shots(files, stamps, timed=True)


def add_poses(shots: Shots, poses: Poses, offset: float, findings: Findings) -> Posed:
    """`offset` is added to the stamps of poses that are matched by them."""
    trajectory = None
    stamps = shots.keys if shots.timed else None
    labels = [label for label in poses.labels or [] if math.isfinite(label)]
    found: list[Array | Dropped | None]
    if stamps and labels and (are_stamps(labels) or not _counts_frames(labels, stamps)):
        found, trajectory = _by_stamp(stamps, poses, offset)
    elif shots.keys and not stamps and labels and not are_stamps(labels):
        found = _by_index(shots, shots.keys, poses, findings)
    else:
        rows = _rows(shots, poses, findings)
        found = [poses.items[row] for row in rows]
        if not stamps and labels and are_stamps(labels):
            stamps = _stamps_of_rows(poses, rows)
    entries = [
        _entry(files, pose, poses.source) for files, pose in zip(shots.files, found, strict=True)
    ]
    return Posed(entries, stamps, trajectory)


def _counts_frames(labels: list[float], stamps: list[float]) -> bool:
    """Whether whole-number labels are an index, rather than seconds on the pictures' clock."""
    return 2 * len(set(labels) & set(stamps)) < min(len(labels), len(stamps))


def _labelled(poses: Poses) -> dict[float, Array | Dropped]:
    pairs = zip(poses.labels or [], poses.items, strict=True)
    return {label: pose for label, pose in pairs if math.isfinite(label)}


def _by_stamp(
    stamps: list[float], poses: Poses, offset: float
) -> tuple[list[Array | Dropped | None], Callable[[Array], Array]]:
    pose_of = _labelled(poses)
    labels = sorted(pose_of)
    times, items = np.array(in_seconds(labels)) + offset, [pose_of[label] for label in labels]
    found = [pose_at(stamp, times, items) for stamp in stamps]
    if all(pose is None for pose in found):
        raise Unusable(
            "clock_mismatch",
            f"No pose in {poses.source} was taken with a picture: its stamps run from "
            f"{times[0]:.2f} to {times[-1]:.2f}, theirs from {stamps[0]:.2f} to {stamps[-1]:.2f}.",
            "If the two began together on different clocks, give "
            f"--pose-offset={offset + stamps[0] - times[0]:.3f}.",
        )

    def trajectory(moments: Array) -> Array:
        met = (pose_at(moment, times, items) for moment in moments)
        return np.array([p if isinstance(p, np.ndarray) else np.full((4, 4), np.nan) for p in met])

    return found, trajectory


def _by_index(
    shots: Shots, numbers: list[float], poses: Poses, findings: Findings
) -> list[Array | Dropped | None]:
    pose_of = _labelled(poses)
    labels = sorted(pose_of)
    if poses.source.is_dir() and pose_of.keys() & numbers:
        return [pose_of.get(number) for number in numbers]
    if labels[-1] - labels[0] == numbers[-1] - numbers[0]:
        shift = labels[0] - numbers[0]
        if shift:
            findings.warn(
                "unpaired",
                f"{poses.source.name} counts from {labels[0]:.0f} and the pictures from "
                f"{numbers[0]:.0f}; the first pose is taken for the first picture.",
            )
        return [pose_of.get(number + shift) for number in numbers]
    counts_lines = labels[-1] - labels[0] + 1 == len(labels) == len(numbers)
    if not counts_lines and (pose_of.keys() >= set(numbers) or pose_of.keys() <= set(numbers)):
        return [pose_of.get(number) for number in numbers]
    return [poses.items[row] for row in _rows(shots, poses, findings)]


def _rows(shots: Shots, poses: Poses, findings: Findings) -> list[int]:
    """The place of each frame's pose in a list that has nothing but its order to go by."""
    frames, count = len(shots.files), len(poses.items)
    if frames == count:
        return list(range(count))
    mismatch = f"{poses.source} has {count} poses for {frames} frames"
    if shots.keys and not shots.timed and frames < count:
        numbers = [int(key) for key in shots.keys]
        step = math.gcd(*(number - numbers[0] for number in numbers)) or 1
        rows = [(number - numbers[0]) // step for number in numbers]
        if rows[-1] == count - 1:
            findings.warn(
                "unpaired", f"{mismatch}; those at gaps in the pictures' numbers are left out."
            )
            return rows
        if numbers[0] == 0 and numbers[-1] < count:
            findings.warn(
                "unpaired", f"{mismatch}; a picture's number is taken as its pose's, from 0."
            )
            return numbers
    raise Unusable(
        "unpaired",
        f"{mismatch}, and nothing says which go together.",
        "Give one pose for each frame, or start each pose's line with its picture's number.",
    )


def _stamps_of_rows(poses: Poses, rows: list[int]) -> list[float]:
    labels = np.array(poses.labels)[rows]
    known = np.flatnonzero(np.isfinite(labels))
    if not len(known) or (np.diff(labels[known]) < 0).any():
        raise Unusable(
            "time_jump",
            f"The stamps in {poses.source} do not run forwards.",
            "List the poses in the order of the pictures, or split the log where its clock jumps.",
        )
    # A spoilt line gives no frame, but its entry still needs a place in time.
    return in_seconds(np.interp(np.arange(len(rows)), known, labels[known]).tolist())


def _both(color: Path | None, depth: Path | None) -> tuple[Path, Path] | Dropped:
    fix = "Restore it to use this frame."
    if color is None:
        return Dropped("no_color", f"{depth} has no colour picture to go with it. {fix}")
    if depth is None:
        return Dropped("no_depth", f"{color} has no depth image to go with it. {fix}")
    return color, depth


def _entry(
    files: tuple[Path, Path] | Dropped, pose: Array | Dropped | None, source: Path
) -> Entry | Dropped:
    if isinstance(files, Dropped):
        return files
    if pose is None:
        return Dropped("no_pose", f"{files[0]} has no pose in {source}. Add one to use this frame.")
    if isinstance(pose, Dropped):
        return pose
    return Entry(PictureFile(files[0]), PictureFile(files[1]), pose)
