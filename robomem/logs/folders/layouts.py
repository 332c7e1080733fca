"""Telling a folder's layout from its files, and listing its frames."""

from dataclasses import dataclass
from pathlib import Path

from robomem.frame import Intrinsics
from robomem.logs.files import children, named, one_per_stem, subfolder
from robomem.logs.folders.camera_files import camera_files
from robomem.logs.folders.pairing import Posed, Shots, add_poses, pair_by_name
from robomem.logs.folders.picture_file import COLOR_SUFFIXES, DEPTH_SUFFIXES
from robomem.logs.folders.pose_files import Poses, read_pose_files, read_poses
from robomem.logs.folders.tum import listed_shots
from robomem.logs.lenses import Camera
from robomem.logs.problems import Findings, Unusable


@dataclass(frozen=True)
class Layout:
    """A folder format, with the calibration that its authors document.

    Attributes:
        depth_scale: Units per metre of its integer depth images.
        camera: The camera to assume when no file describes one.
        shares_camera: Whether several sequences share a camera file in the folder above them.
    """

    name: str
    depth_scale: float | None = None
    camera: Camera | None = None
    shares_camera: bool = False


TUM = Layout("tum", 5000, Camera(Intrinsics(525, 525, 319.5, 239.5), (640, 480)))
SEVEN_SCENES = Layout("7-scenes", 1000, Camera(Intrinsics(585, 585, 320, 240), (640, 480)), True)
REPLICA = Layout("replica", 6553.5, Camera(Intrinsics(600, 600, 599.5, 339.5), (1200, 680)), True)
SEMANTIC_NERF = Layout(
    "semantic-nerf", 1000, Camera(Intrinsics(320, 320, 319.5, 239.5), (640, 480))
)
SCANNET = Layout("scannet", 1000)
OPEN3D = Layout("open3d", 1000)
PLAIN = Layout("plain")

# Name patterns, the most wanted first.
_COLOR_FOLDERS = (
    r"(rgb|colou?r)s?",
    r"(rgb|colou?r)[-_ ]?(images?|imgs?|frames)",
    r"images?|imgs?",
)
_DEPTH_FOLDERS = (
    r"(aligned|registered)[-_ ]depths?(_to_color)?|depths?[-_ ](aligned|registered)",
    r"depths?",
    r"depth[-_ ]?(images?|imgs?|maps?|frames)",
)
_POSE_FOLDERS = (r"(cam(era)?[-_ ])?poses?",)
_TABLE = r"\.(txt|csv|tsv|tum|npy)"
_POSE_FILES = (
    r"ground[-_]?truth" + _TABLE,
    r"(cam(era)?[-_ ]?|gt[-_])?(poses?|traj|trajectory|traj_w_c)" + _TABLE,
    r"trajectory\.log",
    r".*(poses|traj).*" + _TABLE,
    r"odom(etry)?" + _TABLE,
    r".*\.freiburg",
    r".*(traj|pose|odom).*\.log",
)


@dataclass(frozen=True)
class Listing:
    folder: Path
    layout: Layout
    posed: Posed
    camera_files: list[Path]


def holds_frames(folder: Path) -> bool:
    """Whether the folder itself, rather than one inside it, is a sequence."""
    paths = children(folder)
    return all(pictures(paths)) or bool(named(paths, r"rgb\.txt", r"associat\w+\.txt"))


def list_folder(folder: Path, pose_offset: float, findings: Findings) -> Listing:
    """The entries of a folder that `holds_frames`."""
    paths = children(folder)
    shots = listed_shots(paths, findings)
    poses = _poses(folder, paths, findings)
    layout = TUM if shots else _layout(paths, poses)
    posed = add_poses(shots or _named_shots(folder, paths), poses, pose_offset, findings)
    cameras = camera_files(folder)
    if not cameras and layout.shares_camera:
        cameras = camera_files(folder.resolve().parent)
    return Listing(folder, layout, posed, cameras)


def pictures(paths: list[Path]) -> tuple[list[Path], list[Path]]:
    """The colour and the depth files: in a folder each, or side by side and told apart by name."""
    colors = children(subfolder(paths, *_COLOR_FOLDERS))
    depths = children(subfolder(paths, *_DEPTH_FOLDERS))
    if not (colors or depths):
        mixed = children(subfolder(paths, "results")) or paths
        depths = named(mixed, r".*depth.*")
        colors = named(mixed, r".*(colou?r|rgb).*") or named(mixed, r"(frame|image|img).*")
        colors = [path for path in colors if "depth" not in path.name.lower()]
    return one_per_stem(colors, COLOR_SUFFIXES), one_per_stem(depths, DEPTH_SUFFIXES)


def _named_shots(folder: Path, paths: list[Path]) -> Shots:
    colors, depths = pictures(paths)
    if not (colors and depths):
        raise Unusable(
            "no_depth",
            f"{folder} lists colour pictures but no depth images.",
            "Add depth.txt, with a line 'stamp file' for each depth image.",
        )
    return pair_by_name(colors, depths)


def _layout(paths: list[Path], poses: Poses) -> Layout:
    name = poses.source.name.lower()
    if named(paths, r"frame-\d+\.color\.\w+"):
        return SEVEN_SCENES
    if name == "traj.txt" and subfolder(paths, "results"):
        return REPLICA
    if name == "traj_w_c.txt":
        return SEMANTIC_NERF
    if name.endswith(".log"):
        return OPEN3D
    if name == "pose" and named(
        children(subfolder(paths, "intrinsic")) + paths, r"intrinsics?_depth\.txt"
    ):
        return SCANNET
    return PLAIN


def _poses(folder: Path, paths: list[Path], findings: Findings) -> Poses:
    beside = named(paths, r".*\d[-_.]pose" + _TABLE, r"pose[-_.]?\d[\d.]*" + _TABLE)
    apart = named(children(subfolder(paths, *_POSE_FOLDERS)), r".*" + _TABLE)
    if beside or len(apart) > 1:
        return read_pose_files(beside or apart)
    # Open3D's reconstruction system writes its trajectory into scene/.
    places = paths + children(subfolder(paths, "scene"))
    files = [path for path in named(places, *_POSE_FILES) if path.is_file()]
    files = files or apart or named(paths, r".*\.log")
    if not files:
        raise Unusable(
            "no_poses",
            f"{folder} has pictures but no camera poses.",
            "Add poses.txt with one camera-to-world pose for each frame, from SLAM or odometry.",
        )
    if len(files) > 1:
        others = ", ".join(path.name for path in files[1:])
        findings.note(
            f"Poses are read from {files[0].name}, not from {others}. "
            "To use another, move this one out of the folder."
        )
    return read_poses(files[0])
