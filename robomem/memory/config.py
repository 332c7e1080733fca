"""The settings of everything from a frame to the file. Each section is defined beside its code."""

from robomem.logs.thinning import ThinningConfig
from robomem.memory.absence import AbsenceConfig
from robomem.memory.association import AssociationConfig
from robomem.memory.edits import EditConfig
from robomem.memory.fit import PoseConfig
from robomem.memory.fragments import FragmentConfig
from robomem.memory.identity import IdentityConfig
from robomem.memory.query_config import QueryConfig
from robomem.memory.ration import RationConfig
from robomem.memory.tracks import TrackConfig
from robomem.memory.watching import StateConfig
from robomem.perception.describer import LabelConfig
from robomem.perception.gate import GateConfig
from robomem.perception.perceiver import ClusterConfig
from robomem.perception.segments import SegmentConfig
from robomem.perception.structure import StructureConfig
from robomem.perception.view import ViewConfig


class MemoryConfig(QueryConfig):
    perceiver: str | None = None
    """A Perceiver of your own, as `module:Class`."""
    thinning: ThinningConfig = ThinningConfig()
    view: ViewConfig = ViewConfig()
    gate: GateConfig = GateConfig()
    ration: RationConfig = RationConfig()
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
    states: StateConfig = StateConfig()
    edits: EditConfig = EditConfig()
