"""Which rooms the camera looked over in a span of time."""

import numpy as np

from robomem.geometry import level_from_world
from robomem.memory.rooms.config import RoomConfig
from robomem.memory.rooms.plans import Plan
from robomem.memory.rooms.scans import scan, spread_out
from robomem.memory.store import Store
from robomem.memory.waypoints import Waypoints

HEADROOM = 2.5  # metres above a floor within which a camera is on it


def looked_over(
    store: Store, plan: Plan, since: float, until: float, config: RoomConfig
) -> list[int]:
    """The numbers of the rooms that were checked. Frames that added no keyframe count too."""
    waypoints = Waypoints(store, level_from_world(store.setting("up"))).between(since, until)
    poses = np.reshape([waypoint.level_from_camera for waypoint in waypoints], (-1, 4, 4))
    height = poses[:, 2, 3] - plan.floor
    in_room = plan.rooms[plan.grid.cells(poses[:, :2, 3])] * ((height > 0) & (height < HEADROOM))
    near = config.model_copy(update={"max_range": config.check_range})
    covered = np.zeros(plan.rooms.size, bool)
    # Each room gets its own allowance of views, so that a large map is checked as well as a small.
    for number in np.unique(in_room[in_room > 0]):
        here = np.flatnonzero(in_room == number)
        for i in here[spread_out(poses[here], config)]:
            seen = scan(waypoints[i].depth, waypoints[i].intrinsics, poses[i], plan.floor, near)
            covered[plan.grid.inside(seen.outline())] = True
    numbers = plan.rooms[plan.seen]
    shares = np.bincount(numbers, covered[plan.seen.ravel()]) / np.bincount(numbers).clip(1)
    return [
        number
        for number, share in enumerate(shares)
        if share >= (config.check_share if number in in_room else config.check_share_outside)
    ]
