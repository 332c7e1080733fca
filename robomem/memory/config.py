"""The settings of everything from a frame to the file. Each section is defined beside its code."""

from pathlib import Path

from robomem.memory.absence import AbsenceConfig
from robomem.memory.association import AssociationConfig
from robomem.memory.edits import EditConfig
from robomem.memory.fit import PoseConfig
from robomem.memory.fragments import FragmentConfig
from robomem.memory.habits.model import HabitConfig
from robomem.memory.identity import IdentityConfig
from robomem.memory.pictures import Privacy
from robomem.memory.rooms import RoomConfig
from robomem.memory.search import SearchConfig
from robomem.memory.short_term import ShortTermConfig
from robomem.memory.steps import ChangeConfig
from robomem.memory.tracks import TrackConfig
from robomem.memory.watching import StateConfig
from robomem.models import ModelConfig
from robomem.perception.describer import LabelConfig
from robomem.perception.gate import GateConfig
from robomem.perception.perceiver import ClusterConfig
from robomem.perception.segments import SegmentConfig
from robomem.perception.structure import StructureConfig
from robomem.perception.view import ViewConfig
from robomem.settings import Settings


class MemoryConfig(Settings):
    models: ModelConfig = ModelConfig()
    perceiver: str | None = None
    """A Perceiver of your own, as `module:Class`."""
    vocabulary: Path | None = None
    """A file of further display names, in the format of the built-in one."""
    privacy: Privacy = Privacy()
    view: ViewConfig = ViewConfig()
    gate: GateConfig = GateConfig()
    structure: StructureConfig = StructureConfig()
    clusters: ClusterConfig = ClusterConfig()
    segments: SegmentConfig = SegmentConfig()
    labels: LabelConfig = LabelConfig()
    association: AssociationConfig = AssociationConfig()
    fragments: FragmentConfig = FragmentConfig()
    tracks: TrackConfig = TrackConfig()
    absence: AbsenceConfig = AbsenceConfig()
    poses: PoseConfig = PoseConfig()
    identity: IdentityConfig = IdentityConfig()
    changes: ChangeConfig = ChangeConfig()
    states: StateConfig = StateConfig()
    rooms: RoomConfig = RoomConfig()
    edits: EditConfig = EditConfig()
    search: SearchConfig = SearchConfig()
    short_term: ShortTermConfig = ShortTermConfig()
    habits: HabitConfig = HabitConfig()
