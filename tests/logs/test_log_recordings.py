"""The public recordings, against the calibration that their sources publish."""

import pytest
from scipy.spatial.transform import Rotation

from boxroom import degrees_between, turned
from robomem.errors import InputError
from robomem.logs import LogOptions, estimate_up, open_log

ICL = (481.2, -480, 319.5, 239.5)


@pytest.mark.parametrize(
    ("name", "intrinsics", "layout", "frames", "scale", "up", "tolerance"),
    [
        ("hololens_000", None, "plain", 94, 1000, (0, 1, 0), 0),
        ("tum_fr3_cabinet", None, "tum", 58, 5000, (0, 0, 1), 0),
        # Its world is its first camera's frame, which looks down at the table.
        ("tsdf_box_objects", None, "7-scenes", 50, 1000, (0, -1, 0), 25),
        ("open3d_livingroom", None, "open3d", 5, 1000, (0, 1, 0), 0),
        ("slambook_ch12_icl", ICL, "plain", 5, 5000, (0, 1, 0), 0),
    ],
)
def test_a_recording_opens(shared_data, name, intrinsics, layout, frames, scale, up, tolerance):
    log = open_log(shared_data / name, LogOptions(intrinsics=intrinsics))
    assert (log.layout, len(log)) == (layout, frames)
    assert degrees_between(log.up, up) <= tolerance
    warnings = " ".join(log.warnings)
    assert f"as {scale} units" in warnings and "--up" in warnings
    assert "unverified" not in warnings and "disagree" not in warnings

    sample = [next(log.frames(skip)) for skip in range(0, frames, max(1, frames // 5))]
    rotation = Rotation.from_rotvec([0.7, -1.9, 0.4]).as_matrix()
    for quarter_turns in (0, 1):
        found = estimate_up([turned(frame, quarter_turns, rotation) for frame in sample])
        assert degrees_between(found, rotation @ log.up) < 2


def test_a_negative_fy_is_asked_for_checked_and_kept(shared_data):
    path = shared_data / "slambook_ch12_icl"
    with pytest.raises(InputError, match="--intrinsics"):
        open_log(path)
    with pytest.raises(InputError, match=r"--intrinsics 481\.2,-480,"):
        open_log(path, LogOptions(intrinsics=tuple(map(abs, ICL))))
    assert next(open_log(path, LogOptions(intrinsics=ICL)).frames()).intrinsics.fy == -480
