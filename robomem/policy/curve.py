"""A training run's losses, as a table and as a picture."""

import math
from collections.abc import Sequence
from pathlib import Path

from robomem.policy.files import replacing

_COLOURS = {"denoising": "#1a7f9e", "pointing": "#c8642d"}
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 600, 30, 320


def save_curve(folder: Path, rows: Sequence[Sequence[float]]) -> None:
    """`loss.csv` and `loss.svg`, from rows of a step and its two losses."""
    lines = [",".join(["step", *_COLOURS]), *(f"{s:.0f},{a:.6g},{b:.6g}" for s, a, b in rows)]
    for name, text in (("loss.csv", "\n".join(lines)), ("loss.svg", _picture(rows))):
        with replacing(folder / name) as draft:
            draft.write_text(text + "\n")


def _picture(rows: Sequence[Sequence[float]]) -> str:
    powers = [math.log10(loss) for row in rows for loss in row[1:] if loss > 0] or [0.0]
    low, high, last = math.floor(min(powers)), math.floor(max(powers)) + 1, rows[-1][0]

    def x(step: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * step / last

    def y(power: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * (power - low) / (high - low)

    parts = ['<rect width="640" height="360" fill="white"/>']
    for power in range(low, high + 1):
        parts.append(f'<path d="M{_LEFT} {y(power):.1f}H{_RIGHT}" stroke="#ddd"/>')
        parts.append(f'<text x="10" y="{y(power) + 4:.1f}">{10.0**power:g}</text>')
    for step in (0, last / 2, last):
        parts.append(f'<text x="{x(step):.1f}" y="342" text-anchor="middle">{step:.0f}</text>')
    for column, (name, colour) in enumerate(_COLOURS.items(), start=1):
        drawn = [(x(row[0]), y(math.log10(row[column]))) for row in rows if row[column] > 0]
        if drawn:
            points = " ".join(f"{across:.1f},{down:.1f}" for across, down in drawn)
            parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}"/>')
            parts.append(
                f'<text x="{160 * column - 100}" y="18" fill="{colour}">{name} loss</text>'
            )
    opening = 'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 360"'
    return "\n".join([f'<svg {opening} font-family="sans-serif" font-size="13">', *parts, "</svg>"])
