"""How a memory's parts are laid out as Rerun entities. Everything is in the level frame."""

from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image, ImageOps

from robomem.extras import import_extra
from robomem.geometry import Array, Vector, transform
from robomem.memory.keyframes import Keyframe
from robomem.memory.objects import Object
from robomem.memory.pictures import encode_picture
from robomem.memory.rooms import Rooms
from robomem.planning.listener import Guess
from robomem.planning.value import Option
from robomem.showing.floor import outlines, tints
from robomem.showing.words import title

_TIMELINE = "time"
_PICTURE = 480, 360  # pixels
_ROOM_HEIGHT = 3.0  # metres above its floor at which a room's node hangs
_THING, _FURNITURE, _MISSING = (255, 175, 40), (130, 180, 235), (235, 60, 60)
_EDGE, _PATH, _BELIEF = (170, 170, 170, 110), (70, 220, 130), (235, 90, 235)
_LEAST_CHANCE = 0.02  # of a guess that is drawn


class Stage:
    """Each method logs at the time that `at` last set."""

    def __init__(self) -> None:
        self._rr = rr = import_extra("rerun", "The viewer")
        self.stream = rr.RecordingStream("robomem")
        self.level_from_world = np.eye(4)

    def lay_out(self, positions: Sequence[Vector]) -> None:
        """Call it once the stream has somewhere to go. The eye looks down on these positions."""
        rr, views = self._rr, import_extra("rerun.blueprint", "The viewer")
        column, eye = views.encodings.TextLogColumn, None
        if positions:
            points = np.array([self.level(position) for position in positions])
            middle = (points.min(axis=0) + points.max(axis=0)) / 2
            above = (2 + np.ptp(points, axis=0).max()) * np.array((0, -0.35, 0.9))
            eye = views.EyeControls3D(position=middle + above, look_target=middle)
        columns = views.archetypes.TextLogColumns(text_log_columns=[column(kind="body")])
        side = views.Vertical(
            views.Spatial2DView(name="Keyframe", origin="camera"),
            views.TextDocumentView(name="Decision", origin="decision"),
            views.TextLogView(name="Changes and steps", origin="story", columns=columns),
            row_shares=[3, 2, 3],
        )
        scene = views.Spatial3DView(name="Memory", origin="/", line_grid=False, eye_controls=eye)
        layout = views.Horizontal(scene, side, column_shares=[2, 1])
        panels = views.TimePanel(timeline=_TIMELINE, state="collapsed")
        self.stream.send_blueprint(views.Blueprint(layout, panels, collapse_panels=True))
        self.stream.log("/", rr.ViewCoordinates.RIGHT_HAND_Z_UP, static=True)

    def at(self, time: float) -> None:
        self.stream.set_time(_TIMELINE, timestamp=time)

    def surface(self, keyframe: str, points: Array, colors: Array) -> None:
        self.stream.log(f"map/{keyframe}", self._rr.Points3D(points, colors=colors, radii=0.018))

    def camera(self, keyframe: Keyframe, picture: Array | None) -> None:
        """Rerun takes an entity's pictures for a video, so all are put in a frame of one size."""
        rr, pose, (rows, columns) = self._rr, keyframe.level_from_camera, keyframe.depth.shape
        zoom = min(_PICTURE[0] / columns, _PICTURE[1] / rows)
        lens = keyframe.intrinsics.scaled(zoom, zoom)
        left, top = (_PICTURE[0] - zoom * columns) / 2, (_PICTURE[1] - zoom * rows) / 2
        self.stream.log(
            "camera",
            rr.Transform3D(translation=pose[:3, 3], mat3x3=pose[:3, :3]),
            rr.Pinhole(
                resolution=_PICTURE,
                focal_length=(lens.fx, lens.fy),
                principal_point=(lens.cx + left, lens.cy + top),
                image_plane_distance=0.4,
            ),
        )
        if picture is None:
            self.clear("camera/picture")
        else:
            jpeg = encode_picture(np.asarray(ImageOps.pad(Image.fromarray(picture), _PICTURE)))
            self.stream.log(
                "camera/picture", rr.EncodedImage(contents=jpeg, media_type="image/jpeg")
            )

    def path(self, eyes: Sequence[Array]) -> None:
        self.stream.log("path", self._rr.LineStrips3D([np.array(eyes)], colors=_PATH, radii=0.012))

    def rooms(self, rooms: Rooms) -> None:
        """Static, since the file keeps only their present shape."""
        rr, known, edges = self._rr, rooms.all(), list(outlines(rooms))
        colors = tints(rooms)
        nodes = {room.id: self.room_node(room.position) for room in known}
        ways = [(nodes[a.id], nodes[b]) for a in known for b in a.leads_to if a.id < b]
        parts = {
            "outlines": rr.LineStrips3D(
                [line + np.array((0, 0, 0.05)) for _, line in edges],
                colors=[colors[room.id] for room, _ in edges],
                radii=0.025,
            ),
            "names": rr.Points3D(
                list(nodes.values()),
                colors=list(colors.values()),
                labels=[room.name for room in known],
                show_labels=True,
                radii=0.12,
            ),
            "doorways": rr.LineStrips3D(ways, colors=_EDGE, radii=0.02),
        }
        for name, part in parts.items():
            self.stream.log(f"rooms/{name}", part, static=True)

    def room_node(self, position: Vector) -> Array:
        return np.asarray(self.level(position) + np.array((0, 0, _ROOM_HEIGHT)))

    def thing(self, thing: Object, furniture: bool, parent: Array | None) -> None:
        """`parent` is where its edge in the scene graph leads."""
        centre, missing = self.level(thing.position), thing.status == "missing"
        states = ["missing"] if missing else [name for name, held in thing.state.items() if held]
        box = self._rr.Boxes3D(
            centers=[centre],
            sizes=[np.abs(self.level_from_world[:3, :3]) @ thing.size],
            colors=_MISSING if missing else _FURNITURE if furniture else _THING,
            labels=[", ".join([title(thing), *states])],
        )
        self.stream.log(f"objects/{thing.id}", box)
        lines = [] if missing or parent is None else [(centre, parent)]
        self.stream.log(
            f"edges/{thing.id}", self._rr.LineStrips3D(lines, colors=_EDGE, radii=0.004)
        )

    def beliefs(self, guesses: Iterable[Guess]) -> None:
        shown = [guess for guess in guesses if guess.chance >= _LEAST_CHANCE]
        balls = self._rr.Points3D(
            np.reshape([self.level(guess.position) for guess in shown], (-1, 3)),
            radii=[0.25 * guess.chance ** (1 / 3) for guess in shown],
            labels=[f"{guess.chance:.0%} {guess.words}" for guess in shown],
            show_labels=True,
            colors=_BELIEF,
        )
        self.stream.log("beliefs", balls)

    def decision(self, options: Iterable[Option]) -> None:
        lines = (f"{o.action}: worth {o.value:.1f} m, costs {o.cost:.1f} m" for o in options)
        self.stream.log(
            "decision", self._rr.TextDocument("\n".join(lines), media_type="text/plain")
        )

    def say(self, text: str) -> None:
        self.stream.log("story", self._rr.TextLog(text))

    def clear(self, *entities: str) -> None:
        for entity in entities:
            self.stream.log(entity, self._rr.Clear(recursive=False))

    def level(self, position: Vector) -> Array:
        return transform(self.level_from_world, np.array(position))
