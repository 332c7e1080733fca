"""Bags of any kind, written by the rosbags library, and a robot's drive to put in them."""

import struct
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np
from mcap.writer import Writer
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

from boxroom import STAMP, Room, matrix_of
from robomem.frame import Frame, Intrinsics
from robomem.geometry import planar_pose, rigid

CAMERA, SIZE = Intrinsics(140.0, 142.0, 79.0, 60.5), (160, 120)
OPTICAL = rigid(np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]]))
MOUNT = rigid(Rotation.from_euler("y", 0.4).as_matrix(), (0.15, 0, 1.3))
MAP_FROM_ODOM = planar_pose(0.3, -0.2, 0.5)
COLOR, DEPTH = "/camera/color/image_raw", "/camera/aligned_depth/image_raw"
EYE = "camera_color_optical_frame"
TIMES = np.arange(24) / 8
KINDS = (
    *("ros1", "ros1 lz4", "ros1 bz2", "ros1 split"),
    *("sqlite3", "sqlite3 file", "sqlite3 message", "sqlite3 split"),
    *("mcap", "mcap storage", "mcap file", "mcap split", "mcap bare"),
)


@dataclass(frozen=True)
class Message:
    topic: str
    kind: str
    received: float
    fields: dict


def base_at(time):
    """It speeds up, slows down and swerves, so that a wrong time is a wrong pose."""
    way = time + 0.25 * np.sin(4 * time)
    return planar_pose(
        -1.4 + 0.35 * way, -0.9 + 0.4 * way, 0.1 + 0.15 * time + 0.2 * np.sin(3 * time)
    )


def camera_at(time):
    return base_at(time) @ MOUNT @ OPTICAL


@cache
def frame_at(time):
    depth = Room().depth(camera_at(time), CAMERA, SIZE)
    color = cv2.applyColorMap((depth * 50).astype(np.uint8), cv2.COLORMAP_TURBO)
    return Frame(STAMP + time, color, depth, CAMERA, camera_at(time))


def drive():
    """A camera at 8 Hz under map > odom > base_link, whose links come at 2 and 50 Hz."""
    messages = [
        tf(STAMP, [("base_link", "camera_link", MOUNT), ("camera_link", EYE, OPTICAL)], True)
    ]
    for time in np.arange(-0.513, 3.6, 0.5):
        messages.append(tf(STAMP + time, [("map", "odom", MAP_FROM_ODOM)]))
    for time in np.arange(-0.513, 3.6, 0.02):
        pose = np.linalg.inv(MAP_FROM_ODOM) @ base_at(time)
        messages.append(tf(STAMP + time, [("odom", "base_link", pose)]))
    for time in TIMES:
        messages += pictures(frame_at(time))
    return sorted(messages, key=lambda message: message.received)


def of_frames(frames, scale=1000):
    """Each frame with its own transform from map."""
    for frame in frames:
        yield tf(frame.time, [("map", EYE, frame.world_from_camera)])
        yield from pictures(frame, scale)


def pictures(frame, scale=1000):
    size, depth = frame.color.shape[1::-1], np.rint(frame.depth * scale).astype(np.uint16)
    return [
        info(COLOR, frame.time, frame.intrinsics, size),
        image(COLOR, frame.time, frame.color, "rgb8"),
        image(DEPTH, frame.time, depth, "16UC1"),
    ]


def assert_is_the_drive(log, count=24, *, world=None, off=0.004, rough=0.02):
    frames = [frame for frame in log.frames() if isinstance(frame, Frame)]
    assert len(frames) == count
    for frame in frames:
        true = frame_at(round((frame.time - STAMP) * 8) / 8)
        pose = frame.world_from_camera if world is None else world @ frame.world_from_camera
        assert np.allclose(pose, true.world_from_camera, atol=off)
        assert np.allclose([*vars(frame.intrinsics).values()], [*vars(CAMERA).values()], atol=0.01)
        assert np.percentile(np.abs(frame.depth - true.depth), 80) < rough
        assert np.median(np.abs(frame.color - true.color.astype(int))) <= 4


def header(time, frame):
    seconds, nanoseconds = divmod(int(time) * 10**9 + round(time % 1 * 1e9), 10**9)
    return {"stamp": {"sec": seconds, "nanosec": nanoseconds}, "frame_id": frame}


def stamp_in(fields):
    return fields["header"]["stamp"]["sec"] + fields["header"]["stamp"]["nanosec"] / 1e9


def image(topic, time, pixels, encoding, frame=EYE):
    height, width = pixels.shape[:2]
    data = np.frombuffer(pixels.tobytes(), np.uint8)
    fields = {"header": header(time, frame), "height": height, "width": width, "data": data}
    fields |= {"encoding": encoding, "step": len(data) // height}
    return Message(topic, "sensor_msgs/msg/Image", time + 0.03, fields)


def compressed(topic, time, data, form):
    fields = {"header": header(time, EYE), "format": form, "data": np.frombuffer(data, np.uint8)}
    return Message(topic, "sensor_msgs/msg/CompressedImage", time + 0.03, fields)


def info(image_topic, time, camera, size, frame=EYE, **more):
    fields = {"header": header(time, frame), "width": size[0], "height": size[1], **more}
    topic = image_topic.rpartition("/")[0] + "/camera_info"
    fields["k"] = matrix_of(camera).ravel().astype(float)
    return Message(topic, "sensor_msgs/msg/CameraInfo", time + 0.03, fields)


def pose_fields(pose, names=("position", "orientation")):
    finite = np.isfinite(pose).all()
    turn = Rotation.from_matrix(pose[:3, :3]).as_quat() if finite else [np.nan] * 4
    parts = dict(zip("xyz", pose[:3, 3], strict=True)), dict(zip("xyzw", turn, strict=True))
    return dict(zip(names, parts, strict=True))


def tf(time, links, static=False):
    transforms = [
        {
            "header": header(time, parent),
            "child_frame_id": child,
            "transform": pose_fields(pose, ("translation", "rotation")),
        }
        for parent, child, pose in links
    ]
    topic = "/tf_static" if static else "/tf"
    return Message(topic, "tf2_msgs/msg/TFMessage", time, {"transforms": transforms})


def restamped(message, seconds):
    def moved(fields):
        return fields | {"header": header(stamp_in(fields) + seconds, fields["header"]["frame_id"])}

    if "transforms" in message.fields:
        return replace(message, fields={"transforms": [*map(moved, message.fields["transforms"])]})
    return replace(message, fields=moved(message.fields))


def rvl(depth):
    """Pixel by pixel, as the paper describes it."""
    nibbles, values, previous, i = [], depth.ravel().tolist(), 0, 0

    def put(number):
        while number > 7:
            nibbles.append(number & 7 | 8)
            number >>= 3
        nibbles.append(number)

    while i < len(values):
        start = next((j for j in range(i, len(values)) if values[j]), len(values))
        end = next((j for j in range(start, len(values)) if not values[j]), len(values))
        put(start - i), put(end - start)
        for value in values[start:end]:
            put(2 * (value - previous) if value >= previous else 2 * (previous - value) - 1)
            previous = value
        i = end
    digits = "".join(f"{nibble:x}" for nibble in nibbles) + "0" * (-len(nibbles) % 8)
    words = np.frombuffer(bytes.fromhex(digits), ">u4").astype("<u4")
    return struct.pack("<II", depth.shape[1], depth.shape[0]) + words.tobytes()


@cache
def store_of(ros1):
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    if ros1:
        text = "geometry_msgs/TransformStamped[] transforms"
        store.register(get_types_from_msg(text, "tf2_msgs/msg/TFMessage"))
    return store


def built(store, kind, fields):
    """Fields that are not given are zero or empty."""

    def value(node, given):
        shape, detail = node
        if shape == Nodetype.NAME:
            return built(store, detail, given or {})
        if shape == Nodetype.BASE:
            return ("" if detail[0] == "string" else 0) if given is None else given
        (inner, name), length = detail
        if inner == Nodetype.NAME or name[0] == "string":
            return [value(detail[0], each) for each in given or ()]
        return np.zeros(length, name[0]) if given is None else np.asarray(given, name[0])

    wanted = store.fielddefs[kind][1]
    return store.types[kind](*(value(node, fields.get(name.lower())) for name, node in wanted))


def serialised(message, ros1=False):
    store = store_of(ros1)
    write = store.serialize_ros1 if ros1 else store.serialize_cdr
    return write(built(store, message.kind, message.fields), message.kind)


def write(folder, messages, kind="mcap bare"):
    """Gives the path that a user would name."""
    storage, _, mode = kind.partition(" ")
    folder.mkdir(parents=True, exist_ok=True)
    if mode == "split":
        messages = list(messages)
        for number, part in enumerate(np.array_split(np.arange(len(messages)), 11)):
            piece = write(folder / f".{number}", [messages[i] for i in part], storage)
            piece = piece if storage == "ros1" else next(piece.glob("walk.*"))
            piece.rename(folder / f"walk_{number}{piece.suffix}")
        return folder
    if storage == "ros1":
        writer = rosbag1.Writer(path := folder / "walk.bag")
        if mode:
            writer.set_compression(writer.CompressionFormat[mode.upper()])
    else:
        plugin = rosbag2.StoragePlugin[storage.upper()]
        writer = rosbag2.Writer(path := folder / "walk", version=9, storage_plugin=plugin)
        if mode not in ("", "bare"):
            writer.set_compression(
                rosbag2.CompressionMode[mode.upper()], rosbag2.CompressionFormat.ZSTD
            )
    with writer:
        ros1, connections = storage == "ros1", {}
        for message in messages:
            if message.topic not in connections:
                connections[message.topic] = writer.add_connection(
                    message.topic, message.kind, typestore=store_of(ros1)
                )
            writer.write(
                connections[message.topic], int(message.received * 1e9), serialised(message, ros1)
            )
    return (path / "walk.mcap").rename(folder / "walk.mcap") if mode == "bare" else path


def write_mcap(path, messages, **options):
    """By the mcap library, with checksums and without the types' definitions."""
    with path.open("wb") as file:
        writer, channels = Writer(file, chunk_size=100_000, **options), {}
        writer.start()
        for message in messages:
            if message.topic not in channels:
                schema = writer.register_schema(message.kind, "ros2msg", b"")
                channels[message.topic] = writer.register_channel(message.topic, "cdr", schema)
            time = int(message.received * 1e9)
            writer.add_message(channels[message.topic], time, serialised(message), time)
        writer.finish()
    return path
