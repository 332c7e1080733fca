"""The picture lists of a TUM RGB-D folder: rgb.txt and depth.txt, or an associations file."""

import math
from pathlib import Path

from robomem.logs.files import named
from robomem.logs.folders.pairing import Shots, Stamped, pair_by_stamp
from robomem.logs.problems import Findings, Unusable
from robomem.logs.stamps import in_seconds
from robomem.logs.tables import read_rows


def listed_shots(paths: list[Path], findings: Findings) -> Shots | None:
    """The frames that the lists among `paths` name, or None if there are no such lists."""
    colors, depths = named(paths, r"(rgb|colou?r)\.txt"), named(paths, r"depth\.txt")
    if colors and depths:
        return pair_by_stamp(
            *_read_list(colors[0], 1, findings), *_read_list(depths[0], 1, findings)
        )
    for path in named(paths, r"associat(e|ed|ions?)\.txt"):
        first, second = _read_list(path, 2, findings)
        if "depth" in str(first[0][1].relative_to(first[0][1].parents[1])).lower():
            first, second = second, first
        lines = sorted(zip(first, second, strict=True))
        files = [(color, depth) for (_, color), (_, depth) in lines]
        return Shots(list(files), [stamp for (stamp, _), _ in lines], timed=True)
    return None


def _read_list(path: Path, streams: int, findings: Findings) -> list[Stamped]:
    """The stamped files of each stream, from lines of `stamp file`, once for each stream."""
    rows = [row for row in read_rows(path) if not row.comment]
    good = [
        row
        for row in rows
        if len(row.cells) >= 2 * streams and all(map(math.isfinite, row.numbers[: 2 * streams : 2]))
    ]
    form = " ".join(["stamp file"] * streams)
    if not good:
        raise Unusable("unreadable", f"{path} lists no pictures.", f"Write each line as '{form}'.")
    lines = {row.line for row in good}
    if bad := [row.line for row in rows if row.line > good[0].line and row.line not in lines]:
        findings.warn(
            "bad_lines",
            f"{path} has {len(bad)} line(s) that are not '{form}' and are left out; "
            f"the first is line {bad[0]}.",
        )
    found = []
    for column in range(0, 2 * streams, 2):
        stamps = in_seconds([row.numbers[column] for row in good])
        files = [path.parent / row.cells[column + 1].replace("\\", "/") for row in good]
        found.append(list(zip(stamps, files, strict=True)))
    return found
