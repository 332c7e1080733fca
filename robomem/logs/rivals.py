"""The usual ways in which a log is misread, each tried against the account that it gives."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple, get_args

import numpy as np

from robomem.logs.contents import Contents
from robomem.logs.depth_scale import DOUBTFUL, INDOORS, MIN_FIT, OTHER_SCALES, USUAL_SCALES
from robomem.logs.options import Axes, LogOptions
from robomem.logs.problems import Findings, Unusable
from robomem.logs.readings import Reading
from robomem.logs.rig import as_flag
from robomem.logs.trial import Trial

_CLEARLY = 1.3  # times the fit of the log's own account, at which a rival's is told
_BEYOND_DOUBT = 2.0  # and at which the log is refused, even if its frames roughly agree
_TIE = 0.01  # of the fit
_ZOOMS = 0.25, 0.375, 0.5, 0.6, 2 / 3, 0.75, 0.85, 1.2, 4 / 3, 1.5, 5 / 3, 2.0, 3.0
_LAGS = 0.02, 0.04, 0.06, 0.08, *np.arange(0.1, 0.5, 0.05), *np.arange(0.5, 2.05, 0.1)  # s
_MOUNT = (
    "--mount x,y,z,yaw,pitch,roll: the camera's place on the base, in metres and radians, with x "
    "forward and z up"
)
_AXES = {
    "optical": "optical axes (x right, y down, z forward)",
    "opengl": "OpenGL axes (x right, y up, z backward)",
    "unity": "Unity's axes (x right, y up, z forward), or their camera has a negative fy",
    "body": "a body's axes (x forward, y left, z up)",
}


class _Rival(NamedTuple):
    """With `overruled`, the user has already spoken on its subject."""

    trial: Trial
    code: str
    claim: str
    fix: str
    overruled: bool


def try_rivals(
    own: Trial, contents: Contents, options: LogOptions, scale: float, findings: Findings
) -> bool:
    """Refuse the log, or warn, if a rival fits clearly better. Gives whether it has warned.

    `scale` is the depth's as far as it is known yet. Unless it makes the frames agree, every
    account is tried at its own best scale.
    """
    if not len(own.overlaps):
        return False
    believable = [s for s in USUAL_SCALES if INDOORS[0] < own.median_depth / s < INDOORS[1]]
    expected, (_, scale) = scale, _best(own, [scale, *believable])
    agrees = (own.overlaps.agreement(scale) or 0) >= DOUBTFUL
    fit = _best(own, [scale, *OTHER_SCALES[own.median_depth / INDOORS[1] < OTHER_SCALES]])[0]
    if fit * _CLEARLY > 1:
        return False
    scales = (
        [scale] if agrees and fit > 2 * MIN_FIT and scale == expected else [expected, *believable]
    )
    rivals = [*_readings(own, options), *_notations(own, options), *_zooms(own, options)]
    for likely in dict.fromkeys((expected, scale)):
        rivals += _lags(own, contents, options, likely)
    # Poses in other units fit as well as depth in others. The expected scale breaks that tie.
    tried = [(*_best(rival.trial, scales), rival) for rival in rivals]
    best, scale, rival = max(tried, key=lambda each: each[0] + _TIE * (each[1] == expected))
    if (
        best < max(MIN_FIT, _CLEARLY * fit)
        or (rival.trial.overlaps.agreement(scale) or 0) < DOUBTFUL
    ):
        if not agrees and _faces_the_sky(own) and not options.camera_axes:
            cause = "The frames disagree, and every pose has z straight up, as a robot's base has."
            raise Unusable("base_poses", cause, f"Give {_MOUNT}.")
        return False
    cause = (
        f"The frames agree much better if {rival.claim}: {best:.0%} of their shared points "
        f"coincide exactly, against {fit:.0%}."
    )
    if not rival.overruled and (not agrees or best > _BEYOND_DOUBT * fit):
        raise Unusable(rival.code, cause, rival.fix)
    findings.warn(rival.code, f"{cause} {rival.fix}")
    return True


def _best(trial: Trial, scales: Sequence[float]) -> tuple[float, float]:
    """The fit, and the scale that gives it: the first, of equals."""
    return max(((trial.overlaps.fit(s), s) for s in dict.fromkeys(scales)), key=lambda t: t[0])


def _readings(own: Trial, options: LogOptions) -> Iterator[_Rival]:
    given = own.reading
    for inverted, axes in product((given.inverted, not given.inverted), get_args(Axes)):
        trial, claims, flags = own.read_as(replace(given, inverted=inverted, axes=axes)), [], []
        code, camera = "camera_axes", trial.cameras.color.intrinsics
        if inverted != given.inverted:
            code = "inverted_poses"
            claims.append(f"the poses are {'world-to-camera' if inverted else 'camera-to-world'}")
            flags.append("--invert-poses" if inverted else "no --invert-poses")
        if (given.axes, axes) == ("optical", "unity") and camera.fy > 0:
            code = "wrong_intrinsics" if not claims else code
            claims.append("fy is positive")
            flags.append(f"--intrinsics {as_flag(camera)}")
        elif axes != given.axes:
            claims.append(f"the poses have {_AXES[axes]}")
            flags.append(f"--camera-axes {axes}")
        fix = f"Give {' and '.join(flags)}."
        if axes == "unity" and camera.fy < 0:
            fix += f" Giving --intrinsics {as_flag(camera)} in place of the axes does the same."
        if axes == "body" and not given.mount:
            fix += f" If they are the poses of the robot's base, give in its place {_MOUNT}."
        if claims:
            yield _Rival(trial, code, " and ".join(claims), fix, bool(options.camera_axes))


def _notations(own: Trial, options: LogOptions) -> Iterator[_Rival]:
    given, insists = own.reading, bool(options.camera_axes)
    for inverted in (False, True) if given == Reading() else ():
        trial = own.read_as(replace(given, inverted=inverted, w_first=True))
        claim = "the quaternions are w x y z" + " and world-to-camera" * inverted
        yield _Rival(
            trial,
            "quaternion_order",
            claim,
            f"Give --w-first{' and --invert-poses' * inverted}.",
            insists,
        )
    for name, units in (("centimetres", 100), ("millimetres", 1000)):
        trial, fix = own.read_as(replace(given, units=units)), f"Give --pose-scale {units}."
        yield _Rival(trial, "pose_scale", f"the poses are in {name}", fix, insists)


def _zooms(own: Trial, options: LogOptions) -> Iterator[_Rival]:
    for zoom in _ZOOMS:
        rig = own.rig.with_focal(zoom, zoom)
        yield _Rival(
            replace(own, rig=rig),
            "wrong_intrinsics",
            f"the focal length is about {zoom:.2g} times the stated one",
            "The calibration may be another size's, or the colour camera's with depth that is not "
            f"aligned to it. Give the right --intrinsics, near {as_flag(rig.color.intrinsics)}.",
            bool(options.intrinsics),
        )


def _lags(own: Trial, contents: Contents, options: LogOptions, scale: float) -> Iterator[_Rival]:
    """The best of a rough search, refined."""
    if contents.trajectory is None or contents.stamps is None:
        return
    trajectory, times = contents.trajectory, np.array([contents.stamps[i] for i in own.poses])

    def best(lags: Sequence[float]) -> tuple[float, Trial]:
        poses = trajectory((times - np.array(lags)[:, None]).ravel()).reshape(len(lags), -1, 4, 4)
        trials = [replace(own, poses=dict(zip(own.poses, each, strict=True))) for each in poses]
        # A lag that leaves few pairs their poses could win by luck.
        fits = [t.overlaps.fit(scale) * (2 * len(t.overlaps) > len(own.pairs)) for t in trials]
        return lags[int(np.argmax(fits))], trials[int(np.argmax(fits))]

    rough, _ = best([0.0, *contents.pose_lags, *_LAGS, *np.negative(_LAGS)])
    lag, trial = best([rough + step for step in (0, -0.01, 0.01, -0.025, 0.025, -0.05, 0.05)])
    fix = f"Give --pose-offset={(options.pose_offset or 0) + lag:.3f}."
    if contents.choices:
        fix += (
            " If it is only the depth that is stamped so, and colour is in step with the poses, "
            f"give in its place --depth-offset={(options.depth_offset or 0) - lag:.3f}."
        )
    yield _Rival(
        trial,
        "time_offset",
        f"the poses are stamped {abs(lag):.2f} s {'earlier' if lag > 0 else 'later'} than the "
        "pictures",
        fix,
        options.pose_offset is not None,
    )


def _faces_the_sky(own: Trial) -> bool:
    poses = map(own.reading.world_from_camera, own.poses.values())
    return all(pose[2, 2] > np.cos(np.radians(10)) for pose in poses)
