"""Damaged bytes give a clear error or the true frames: never a crash, and never a wrong frame."""

import struct
import zlib
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import integers, just

import bagging
import robomem
from bagging import assert_is_the_drive, drive, write
from robomem.logs import open_log
from robomem.logs.bags.bag import Bag
from robomem.logs.bags.unpacking import unpack
from robomem.logs.problems import Findings
from robomem.logs.ros import pictures, rvl


def spoilt(data, rng, head=None):
    """A few bytes changed, mostly among the first `head`; or cut short; or with a gap."""
    data, at = bytearray(data), int(rng.integers(len(data)))
    if (way := rng.integers(5)) == 0:
        return bytes(data[:at])
    if way == 1:
        return bytes(data[:at] + data[at + int(rng.integers(1, 50)) :])
    for place in rng.integers(min(head or len(data), len(data)) if way == 2 else len(data), size=3):
        data[place] = rng.choice([0, 255, rng.integers(256)])
    return bytes(data)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    arrays(np.uint16, array_shapes(min_dims=2, max_dims=2), elements=just(0) | integers(0, 65535))
)
def test_rvl_is_lossless(depth):
    assert np.array_equal(rvl.decode(bagging.rvl(depth)[8:], depth.size), depth.ravel())


def test_fuzzed_pictures_raise_only_value_errors(capfd):
    rng, frame = np.random.default_rng(0), bagging.frame_at(0.0)
    depth, inverse = np.uint16(frame.depth[::8, ::8] * 1000), struct.pack("<iff", 0, 1e4, -1e3)
    seeds = {
        "16UC1; compressedDepth rvl": bytes(12) + bagging.rvl(depth),
        "32FC1; compressedDepth rvl": inverse + bagging.rvl(depth),
        "32FC1; compressedDepth png": inverse + cv2.imencode(".png", depth)[1].tobytes(),
        "bayer_rggb8; jpeg compressed ": cv2.imencode(".jpg", frame.color[::8, ::8])[1].tobytes(),
    }
    outcomes = set()
    for number in range(3000):
        if number % 2:
            form = rng.choice([*seeds])
            message = SimpleNamespace(format=str(form), data=spoilt(seeds[form], rng, 24))
        else:
            sides = dict(
                zip(
                    ("width", "height", "step"),
                    rng.choice([0, 1, 3, 8, 48, 2**31], 3).tolist(),
                    strict=True,
                )
            )
            encoding = str(rng.choice(["rgb8", "yuyv", "bayer_bggr8", "16UC1", "32FC1", "h264"]))
            data = rng.bytes(rng.choice([0, 6, 192, 999]))
            message = SimpleNamespace(
                **sides, encoding=encoding, is_bigendian=number % 3, data=data
            )
        for decode in (pictures.color_of, pictures.depth_of):
            try:
                outcomes.add(decode(message).ndim)
            except ValueError as error:
                outcomes.add(bool(str(error)))
    assert outcomes == {2, 3, True} and capfd.readouterr().err == ""


@pytest.mark.parametrize("kind", ["ros1", "ros1 lz4", "sqlite3", "mcap bare", "mcap storage"])
def test_fuzzed_files_give_a_report(tmp_path, kind):
    tiny = robomem.Intrinsics(10, 10, 3.5, 2.5)
    frames = [
        robomem.Frame(f.time, f.color[::20, ::20], f.depth[::20, ::20], tiny, f.world_from_camera)
        for f in map(bagging.frame_at, bagging.TIMES[:3])
    ]
    path = write(tmp_path, bagging.of_frames(frames), kind)
    file = next(path.glob("walk.*")) if path.is_dir() else path
    whole, rng, usable = file.read_bytes(), np.random.default_rng(1), set()
    for _ in range(40):
        file.write_bytes(spoilt(whole, rng, 200))
        report = robomem.inspect(file, depth_scale=1000, up="+z")
        assert report.usable or report.problems[0].fatal
        usable.add(report.usable)
    assert usable == {True, False}


def test_a_flipped_bit_costs_its_chunk_and_spoils_no_frame(tmp_path):
    data = bytearray((path := bagging.write_mcap(tmp_path / "a.mcap", drive())).read_bytes())
    data[len(data) // 2] ^= 4
    path.write_bytes(data)
    report = robomem.inspect(path)
    assert report.usable and report.frames < 24 and report.problems[0].code.startswith("damaged")
    assert_is_the_drive(open_log(path), report.frames)


def test_sizes_beyond_the_limits_are_refused_before_they_are_unpacked(tmp_path):
    def png_chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    head = png_chunk(b"IHDR", struct.pack(">IIBBBBB", 9000, 9000, 16, 0, 0, 0, 0))
    png = b"\x89PNG\r\n\x1a\n" + head + png_chunk(b"IDAT", b"")
    for form, data in (("png", png), ("16UC1; compressedDepth rvl", bytes(12) + b"\xff" * 16)):
        with pytest.raises(ValueError, match="8192 pixels"):
            pictures.depth_of(SimpleNamespace(format=form, data=data))
    with pytest.raises(ValueError, match="unpacks to more"):
        unpack(zstandard.compress(bytes(50 << 20)), "zstd", 1000)
    data = (path := write(tmp_path, drive(), "ros1 lz4")).read_bytes()
    at = data.index(b"size=") + 5
    path.write_bytes(data[:at] + b"\xff" * 4 + data[at + 4 :])
    Bag(path, findings := Findings())
    assert "the limit is 512 MiB" in findings.messages[0]
