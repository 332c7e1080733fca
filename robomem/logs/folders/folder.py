"""The contents of a log that is a folder of pictures."""

from functools import partial
from pathlib import Path

from robomem.logs.contents import Contents
from robomem.logs.folders.cameras import find_rig
from robomem.logs.folders.layouts import list_folder
from robomem.logs.options import BAG_ONLY, LogOptions, flag
from robomem.logs.problems import Findings


def read_folder(folder: Path, options: LogOptions, findings: Findings) -> Contents:
    listing = list_folder(folder, options.pose_offset or 0.0, findings)
    for name in options.given:
        if name in BAG_ONLY:
            findings.warn("ignored_flag", f"{flag(name)} is ignored: it is for bags.")
        elif name == "pose_offset" and not listing.posed.trajectory:
            findings.warn(
                "ignored_flag", f"{flag(name)} is ignored: poses are not paired by stamp."
            )
    return Contents(
        folder,
        listing.layout.name,
        listing.posed.entries,
        listing.posed.stamps,
        partial(find_rig, listing, options, findings),
        listing.layout.depth_scale,
        listing.posed.trajectory,
    )
