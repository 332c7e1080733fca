"""The settings of finding, naming and checking rooms."""

from pydantic import Field

from robomem.settings import Settings


class RoomConfig(Settings):
    cell: float = Field(0.05, gt=0)
    """Metres a side of one cell of the floor plan."""
    max_cells: int = Field(1_000_000, ge=10_000)
    """A plan that would have more cells gets larger ones."""
    views_per_area: float = Field(8.0, gt=0)
    """The most keyframes, and the most waypoints, read for each square metre that was visited."""
    max_views: int = Field(3000, ge=2)
    """The most of either that are read for one plan."""
    max_waypoints: int = Field(20_000, ge=1)
    """How many of the latest waypoints those are chosen from."""
    max_new_floor: float = Field(0.5, ge=0)
    """Square metres of new floor that later keyframes may show before rooms are found anew."""
    max_growth: float = Field(2.0, ge=1)
    """The factor by which the keyframes may grow in number before that. 1: after every new one."""
    max_range: float = Field(6.0, gt=0)
    """Metres beyond which depth does not place a wall."""
    wall_height: float = Field(1.2, gt=0)
    """Metres from which a surface that hides all behind it is a wall."""
    lintel_height: float = Field(1.9, gt=0)
    """Metres above which surfaces are left out: ceilings, and the wall over a door."""
    max_doorway: float = Field(1.3, gt=0)
    """Metres of width beyond which an opening joins two spaces into one room."""
    min_area: float = Field(1.5, gt=0)
    """Square metres that must have been seen of a room."""
    reach: float = Field(1.0, ge=0)
    """Metres beyond a room's seen space within which a point still belongs to it."""
    min_score: float = Field(1.0, gt=0)
    """How much of assets/rooms.yaml's weight a room's contents need, to name it."""
    min_lead: float = Field(0.25, ge=0)
    """How much more weight than that of any other name."""
    hallway_width: float = Field(1.9, gt=0)
    """Metres of width below which a long room between others is a hallway."""
    check_range: float = Field(4.0, gt=0)
    """Metres within which a look counts towards checking a room."""
    check_share: float = Field(0.5, gt=0, le=1)
    """The share of a room's area that must have been looked over, for it to count as checked."""
    check_share_outside: float = Field(0.85, gt=0, le=1)
    """The same for a room that the camera did not enter."""
    viewpoint_spacing: float = Field(1.0, gt=0)
    """Metres between the graph's viewpoints."""
