"""Settling the depth scale, and checking the whole calibration, by how well views agree."""

import numpy as np

from robomem.geometry import Array
from robomem.logs.agreement import Overlaps
from robomem.logs.problems import Findings, Unusable

MILLIMETRES = 1000.0
USUAL_SCALES = (1.0, 100.0, 256.0, 500.0, 1000.0, 2000.0, 4000.0, 5000.0, 6553.5, 10000.0)
OTHER_SCALES = np.geomspace(150, 30000, 40)  # about 15% apart
MIN_FIT = 0.15  # below it, no scale makes the surfaces coincide
TIE = 0.85  # a scale that fits this well, relative to the best, is not ruled out
STILL = 1e-3  # a scale that puts everything so far away that the camera's motion is nothing
DOUBTFUL, WRONG = 0.85, 0.5  # shares of points that agree; good logs reach 0.95
FEW_LEVELS = 8  # of depth; up to so many are a drawing of planes
COARSE = 0.008  # m between them
SEVERAL = 3  # pairs that are wrong, in a log that mostly agrees
INDOORS = (0.1, 30.0)  # m; the range of a believable median depth


def settle_scale(
    overlaps: Overlaps, expected: float, origin: str, stated: bool, findings: Findings
) -> float:
    """The depth units per metre.

    Args:
        expected: The scale to use unless geometry rules it out.
        origin: Where that scale comes from, as a phrase.
        stated: Whether the user or a file gave it. Geometry then only warns.
    """
    fitting = _fitting_scales(overlaps, expected)
    ruled_out = bool(fitting) and expected not in fitting
    if stated:
        if ruled_out:
            findings.warn(
                "depth_scale",
                f"Depth is read as {expected:g} units per metre ({origin}), but the frames agree "
                f"better at {fitting[0]:g}. Check --depth-scale, and that poses are in metres.",
            )
        return expected
    if ruled_out and fitting[0] not in USUAL_SCALES:
        raise Unusable(
            "depth_scale",
            f"The depth scale is not {expected:g} ({origin}) nor any usual one: the frames agree "
            f"best near {fitting[0]:.0f} units per metre.",
            "Give --depth-scale UNITS_PER_METRE, and check that poses are in metres.",
        )
    if ruled_out:
        scale, basis = fitting[0], f"measured from how the frames overlap; not {origin}"
    elif len([scale for scale in fitting if scale in (*USUAL_SCALES, expected)]) == 1:
        scale, basis = expected, f"{origin}, confirmed by how the frames overlap"
    else:
        scale, basis = expected, f"{origin}, unverified: the frames' overlap does not tell"
    findings.note(
        f"Depth is read as {scale:g} units per metre ({basis}). Give --depth-scale to set it."
    )
    return scale


def check_calibration(
    overlaps: Overlaps, scale: float, median_depth: float, assumed: list[str], findings: Findings
) -> None:
    """Warn of a calibration that cannot be right; refuse it if it rests on `assumed` flags."""
    agreement, code = overlaps.agreement(scale), "frames_disagree"
    if not INDOORS[0] <= median_depth / scale <= INDOORS[1]:
        code = "depth_scale"
        cause = (
            f"At {scale:g} units per metre, the typical surface is "
            f"{median_depth / scale:.3g} m from the camera."
        )
        fix = "Check --depth-scale, and that poses are in metres."
        assumed = [flag for flag in assumed if flag == "--depth-scale"]
    elif agreement is None and len(overlaps):
        code = "unchecked_poses"
        cause = "No two of the sampled frames see the same surface, so the poses are unchecked."
        fix = "If they should overlap, check --depth-scale, and that poses are in metres."
        assumed = []
    elif agreement is not None and agreement < DOUBTFUL:
        cause = (
            f"The frames disagree about where surfaces are: {agreement:.0%} of their shared "
            "points coincide, so the map may be warped."
        )
        fix = (
            "Check --intrinsics and --depth-scale, and that poses are camera-to-world, in metres, "
            "with x right, y down and z forward."
        )
        if agreement >= WRONG or _fitting_scales(overlaps, scale):
            assumed = []  # it is not clearly wrong, or the fault lies with a stated scale
    elif (bad := sum(share < WRONG for share in overlaps.agreements(scale))) >= SEVERAL:
        cause = f"In {bad} of {len(overlaps)} sampled places the frames disagree about surfaces."
        fix, assumed = "Check whether tracking was lost for a while, and cut that out.", []
    else:
        return
    if assumed:
        raise Unusable(code, cause, f"{fix} To go on regardless, give {' and '.join(assumed)}.")
    findings.warn(code, f"{cause} {fix}")


def check_steps(depths: list[Array], scale: float, findings: Findings) -> None:
    """Warn of depth that went through 8 bits, whatever type it has now."""
    levels = np.unique(np.concatenate([depth[::3, ::3].ravel() for depth in depths]))
    if FEW_LEVELS < len(levels) <= 256 and (step := np.median(np.diff(levels)) / scale) > COARSE:
        findings.warn(
            "coarse_depth",
            f"Depth has only {len(levels)} values, {step * 100:.1f} cm apart, as if it had been "
            "cut to 8 bits. Small things will be missed. Give the sensor's own 16 bits.",
        )


def _fitting_scales(overlaps: Overlaps, expected: float) -> list[float]:
    """The scales that geometry allows: usual ones if any fits, the best first."""
    usual = {scale: overlaps.fit(scale) for scale in (*USUAL_SCALES, expected)}
    other = {scale: overlaps.fit(scale) for scale in OTHER_SCALES.tolist()}
    best = max(*usual.values(), *other.values())
    if best < MIN_FIT or overlaps.fit(STILL) >= TIE * best:
        return []
    fits = usual if max(usual.values()) >= TIE * best else other
    ranked = sorted((s for s in fits if fits[s] >= TIE * best), key=fits.__getitem__, reverse=True)
    # Under wrong poses or intrinsics some scale still fits best, and means nothing.
    return ranked if (overlaps.agreement(ranked[0]) or 0) >= DOUBTFUL else []
