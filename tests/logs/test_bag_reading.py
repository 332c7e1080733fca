"""Each kind of bag, picture, lens and source of poses gives the same frames."""

import struct
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from mcap.writer import CompressionType, IndexType

import bagging
import robomem
from bagging import (
    CAMERA,
    COLOR,
    DEPTH,
    EYE,
    SIZE,
    TIMES,
    assert_is_the_drive,
    drive,
    frame_at,
    write,
)
from boxroom import STAMP, Room, matrix_of
from robomem.frame import Intrinsics
from robomem.geometry import rigid
from robomem.logs import LogOptions, open_log
from robomem.logs.bags import windows
from robomem.logs.bags.bag import Bag
from robomem.logs.problems import Findings
from robomem.logs.ros import pictures


def without(*words):
    return [m for m in drive() if not any(word in m.topic for word in words)]


@pytest.mark.parametrize("kind", bagging.KINDS)
def test_every_kind_of_bag_gives_the_drive_and_no_problem(tmp_path, kind):
    log = open_log(write(tmp_path, drive(), kind))
    assert_is_the_drive(log)
    assert log.up == (0, 0, 1) and all(isinstance(note, str) for note in log.findings.entries)


@pytest.mark.parametrize(
    "options",
    [
        {"use_chunking": False},
        {"index_types": IndexType.NONE},
        {"compression": CompressionType.LZ4},
    ],
)
def test_mcap_without_chunks_indexes_or_definitions(tmp_path, options):
    assert_is_the_drive(open_log(bagging.write_mcap(tmp_path / "WALK.MCAP", drive(), **options)))


def png(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


def inverse(depth, a=10100.0, b=-1009.0):
    return struct.pack("<iff", 0, a, b), np.rint(a / depth + b).astype(np.uint16)


DEPTH_FORMS = {
    "16UC1; compressedDepth": lambda mm: bytes(12) + png(mm),
    "16UC1; compressedDepth png": lambda mm: bytes(12) + png(mm),
    "16UC1; compressedDepth rvl": lambda mm: bytes(12) + bagging.rvl(mm),
    "16UC1; png compressed ": png,
    "32FC1; compressedDepth png": lambda mm: inverse(mm / 1000)[0] + png(inverse(mm / 1000)[1]),
    "32FC1; compressedDepth rvl": lambda mm: (
        inverse(mm / 1000)[0] + bagging.rvl(inverse(mm / 1000)[1])
    ),
}


@pytest.mark.parametrize("form", DEPTH_FORMS)
def test_jpeg_with_each_form_of_compressed_depth(tmp_path, form):
    messages = without("image_raw")
    for frame in map(frame_at, TIMES[::2]):
        jpeg = cv2.imencode(".jpg", frame.color[..., ::-1])[1].tobytes()
        depth = DEPTH_FORMS[form](np.rint(frame.depth * 1000).astype(np.uint16))
        messages += [
            bagging.compressed(
                f"{COLOR}/compressed", frame.time, jpeg, "rgb8; jpeg compressed bgr8"
            ),
            bagging.compressed(f"{DEPTH}/compressedDepth", frame.time + 0.01, depth, form),
        ]
    assert_is_the_drive(open_log(write(tmp_path, messages)), 12)


def test_raw_encodings_padding_and_byte_order():
    red, green, blue = rgb = (200, 120, 30)

    def decoded(pixels, encoding, read=pictures.color_of, **more):
        fields = (
            bagging.image("", 0, np.array(pixels), encoding).fields | {"is_bigendian": 0} | more
        )
        return read(SimpleNamespace(**fields))

    def tiled(*rows):
        return np.tile(np.uint8(rows), (4, 4, 1)[: np.ndim(rows)])

    for encoding, pixels in {
        "bgr8": tiled([rgb[::-1]]),
        "bgra8": tiled([(*rgb[::-1], 9)]),
        "rgb16": tiled([rgb]).astype(np.uint16) << 8,
        "bayer_rggb8": tiled([red, green], [green, blue]),
        "bayer_bggr8": tiled([blue, green], [green, red]),
        "bayer_gbrg8": tiled([green, blue], [red, green]),
        "bayer_grbg8": tiled([green, red], [blue, green]),
        "yuv422": tiled([(77, 131), (170, 131)]),
        "yuv422_yuy2": tiled([(131, 77), (131, 170)]),
    }.items():
        assert np.abs(decoded(pixels, encoding) - np.array(rgb)).max() <= 3, encoding
    padded = np.array([[1000, 2000, 7], [3000, 4000, 7]], ">u2")
    depth = decoded(padded, "16UC1", pictures.depth_of, width=2, is_bigendian=1)
    assert depth.tolist() == [[1000, 2000], [3000, 4000]]


@pytest.mark.parametrize(
    ("model", "d"), [("plumb_bob", (-0.3, 0.1, 0.004, -0.003, 0)), ("equidistant", (0.05, 0, 0, 0))]
)
def test_distortion_is_taken_out(tmp_path, model, d):
    pixels = np.indices(SIZE[::-1], np.float32)[::-1].reshape(2, -1).T[:, None]
    undistort = cv2.fisheye.undistortPoints if model == "equidistant" else cv2.undistortPoints
    rays = undistort(pixels.copy(), matrix_of(CAMERA), np.array(d, float))[:, 0]
    lens = SimpleNamespace(
        unproject=lambda _: np.c_[rays, np.ones(len(rays))].reshape(*SIZE[::-1], 3)
    )
    messages = without("/camera/")
    for time in TIMES:
        depth = Room().depth(bagging.camera_at(time), lens, SIZE)
        color = cv2.applyColorMap((depth * 50).astype(np.uint8), cv2.COLORMAP_TURBO)
        messages += bagging.pictures(replace(frame_at(time), color=color, depth=depth))[1:]
        messages.append(
            bagging.info(COLOR, STAMP + time, CAMERA, SIZE, distortion_model=model, d=d)
        )
    assert_is_the_drive(open_log(write(tmp_path, messages)))


def test_depth_from_another_camera_is_registered_to_colour(tmp_path):
    wide, size = Intrinsics(130.0, 130.0, 105.0, 61.0), (212, 120)
    offset = bagging.planar_pose(-0.07, 0.02, 0.05) @ rigid(np.eye(3), (0, 0, 0.03))
    messages = [*without(DEPTH), bagging.tf(STAMP, [(EYE, "depth_eye", offset)], static=True)]
    for time in TIMES:
        depth = np.float32(Room().depth(bagging.camera_at(time) @ offset, wide, size))
        topic = "/camera/depth/image_rect_raw"
        messages.append(bagging.image(topic, STAMP + time, depth, "32FC1", "depth_eye"))
        messages.append(bagging.info(topic, STAMP + time, wide, size, "depth_eye"))
    log = open_log(write(tmp_path, messages))
    assert_is_the_drive(log)
    assert not any("aligned" in warning for warning in log.warnings)


def pose_messages(topic, kind, pose_at, child=None):
    for time in np.arange(-0.3, 3.3, 0.03):
        pose = bagging.pose_fields(pose_at(time))
        fields = {"header": bagging.header(STAMP + time, "odom"), "child_frame_id": child}
        fields["pose"] = pose if kind.endswith("/PoseStamped") else {"pose": pose}
        yield bagging.Message(topic, kind, STAMP + time, fields)


def test_poses_from_odometry_or_a_pose_topic(tmp_path):
    rest = [m for m in drive() if m.topic != "/tf"]
    odometry = [*pose_messages("/odom", "nav_msgs/msg/Odometry", bagging.base_at, "base_link")]
    assert_is_the_drive(open_log(write(tmp_path / "a", rest + odometry)))
    above = [bagging.tf(STAMP, [("map", "odom", bagging.MAP_FROM_ODOM)])]
    log = open_log(write(tmp_path / "d", rest + odometry + above), LogOptions(world_frame="map"))
    assert_is_the_drive(log, world=np.linalg.inv(bagging.MAP_FROM_ODOM))
    own = [*pose_messages("/slam/pose", "geometry_msgs/msg/PoseStamped", bagging.camera_at)]
    assert_is_the_drive(open_log(write(tmp_path / "b", without("/tf") + own)))
    both = write(tmp_path / "c", drive() + own)
    assert open_log(both).contents.choices["world_frame"] == "map"
    assert_is_the_drive(open_log(both, LogOptions(pose_topic="slam/pose", pose_frame=EYE)))


def test_several_cameras_are_listed_and_a_flag_chooses(tmp_path):
    rear = [replace(m, topic=m.topic.replace("camera", "rear", 1)) for m in without("/tf")[:30]]
    path = write(tmp_path, drive() + rear)
    (problem,) = robomem.inspect(path).problems
    assert problem.code == "several_cameras" and COLOR in problem.message
    assert "/rear/color/image_raw (10 pictures)" in problem.message
    report = robomem.inspect(path, color_topic="/rear/color/image_raw")
    assert report.frames == 10 and report.choices["depth_topic"].startswith("/rear/")
    assert (
        "Did you mean '/rear/color"
        in robomem.inspect(path, color_topic="rear/color/image").problems[0].message
    )


@pytest.mark.parametrize("twin", ["/camera/preview/image_raw", "/camera/rgb_to_depth/image_raw"])
def test_one_camera_under_two_names_is_one(tmp_path, twin):
    twins = [replace(m, topic=twin) for m in drive() if m.topic == COLOR]
    assert robomem.inspect(write(tmp_path, twins + drive())).choices["color_topic"] == COLOR


def test_a_quick_look_at_a_large_bag_reads_a_part_and_counts_all(tmp_path, monkeypatch):
    times = np.arange(240) / 8
    frames = [replace(frame_at(abs(time % 5.75 - 2.875)), time=STAMP + time) for time in times]
    path = write(tmp_path, bagging.of_frames(frames), "mcap storage")
    monkeypatch.setattr(windows, "_BYTES", 1)
    quick, whole = robomem.inspect(path), robomem.inspect(path, thorough=True)
    assert quick.usable and not quick.problems and quick.paired < 50
    assert quick.frames == whole.frames == whole.decoded == 240
    assert quick.duration == pytest.approx(whole.duration, abs=0.2)


def test_real_compressed_pictures_decode_to_the_raw_ones(shared_data):
    def first(file, topic, decode):
        bag = Bag(shared_data / "bag_ctu_codecs" / f"{file}.bag", Findings())
        return decode(next(bag.whole(bag.topics[topic + f"/{file}" * (file != "raw")]))[1])

    kinds = "raw", "compressed", "compressedDepth"
    raw, *others = (first(k, "/spot/depth/frontleft/image", pictures.depth_of) for k in kinds)
    assert raw.shape == (240, 424) and 500 < np.median(raw[raw > 0]) < 5000
    assert np.array_equal(others[0], raw)
    assert np.array_equal(others[1], np.where(raw > 10000, 0, raw))  # that codec's default range
    for camera in ("hand_color", "hand_mono", "frontleft"):
        raw, jpeg = (first(k, f"/spot/camera/{camera}/image", pictures.color_of) for k in kinds[:2])
        assert np.abs(cv2.blur(raw - np.float32(jpeg), (8, 8))).mean() < 1.5


@pytest.mark.parametrize(
    ("path", "lacks"),
    [
        ("bag_ctu_codecs/raw.bag", {"no_intrinsics", "no_poses"}),
        ("bag_ctu_codecs/compressed.bag", {"no_intrinsics", "no_poses"}),
        ("bag_ctu_codecs/compressedDepth.bag", {"no_color", "no_intrinsics", "no_poses"}),
        ("bag_realsense", {"no_poses"}),
        ("bag_webviz", {"no_color", "no_depth", "no_intrinsics"}),
    ],
)
def test_inspect_says_what_each_real_bag_lacks(shared_data, path, lacks):
    report = robomem.inspect(shared_data / path)
    assert not report.usable and {p.code for p in report.problems if p.fatal} == lacks
    apart = "no_color" not in lacks
    assert [p.code for p in report.problems if not p.fatal] == ["unregistered_depth"] * apart


def test_the_other_real_bags_decode(shared_data):
    bag = Bag(shared_data / "bag_realsense", Findings())
    _, depth = next(bag.whole(bag.topics["/device_0/sensor_0/Depth_0/image/data"]))
    _, color = next(bag.whole(bag.topics["/device_0/sensor_1/Color_0/image/data"]))
    assert pictures.depth_of(depth).shape == pictures.color_of(color).shape[:2] == (480, 640)
    turtles = Bag(shared_data / "bag_webviz", Findings())
    assert sum(1 for _ in turtles.whole(turtles.topics["/tf"])) == 2688
