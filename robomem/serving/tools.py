"""What a client may ask of a memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, TypeAlias

from pydantic import Field

from robomem.agent import Agent
from robomem.errors import InputError
from robomem.memory.memory import Memory
from robomem.memory.pictures import stored_picture

_MOST_PICTURES = 4

Time: TypeAlias = Annotated[str | float | None, Field(description="Such as 2026-03-02T09:30.")]
Limit: TypeAlias = Annotated[int, Field(ge=1, le=500, description="The most to list.")]


@dataclass(frozen=True)
class Reply:
    document: object
    jpegs: Sequence[bytes] = ()


class Tools:
    """Each public method is a tool, and its docstring is what a model reads of it."""

    def __init__(self, memory: Memory, send_images: bool) -> None:
        self._memory, self._send_images = memory, send_images

    def find(self, text: str, at: Time = None, limit: Limit = 10) -> Reply:
        """The objects that fit a description such as "red mug", best first, now or at a time."""
        return Reply({"objects": self._memory.find(text, at, limit=limit)})

    def ask(self, question: str, at: Time = None) -> Reply:
        """Answer an English question about where things are or were, or what has changed."""
        return Reply(self._agent.ask(question, at))

    def history(self, object_id: str) -> Reply:
        """Each place, absence and state of an object, oldest first. Take its id from `find`."""
        self._require(object_id)
        return Reply({"periods": self._memory.history(object_id)})

    def changes(
        self,
        since: Time = None,
        until: Time = None,
        room: str | None = None,
        label: str | None = None,
        limit: Limit = 50,
    ) -> Reply:
        """What appeared, moved, disappeared or changed state: the latest `limit` of `total`.

        `unchecked` has the rooms that were not seen in that time, and may hold more.
        """
        changes = self._memory.changes(since, until, room=room, label=label)
        unchecked = self._memory.unchecked(since, until)
        if room is not None:
            unchecked = [each for each in unchecked if each.id == self._memory.rooms.named(room).id]
        return Reply({"changes": changes[-limit:], "total": len(changes), "unchecked": unchecked})

    def keyframes(
        self,
        object_id: str | None = None,
        keyframe: str | None = None,
        since: Time = None,
        until: Time = None,
        limit: Limit = 4,
    ) -> Reply:
        """The stored camera frames of a time, the latest `limit` of `total`, with their poses.

        With `object_id`: the last that showed it by `until`, and any that showed it gone. With
        `keyframe`: that one, such as from an answer's evidence. The last four come with their
        pictures, in order, if the server may send those.
        """
        memory, (first, last) = self._memory, self._memory.span(since, until)
        frames = [frame for frame in memory.keyframes() if first <= frame.time.timestamp() <= last]
        if object_id is not None:
            self._require(object_id)
            wanted = {evidence.keyframe for evidence in memory.evidence(object_id, until)}
            frames = [frame for frame in frames if frame.id in wanted]
        if keyframe is not None and not (frames := [f for f in frames if f.id == keyframe]):
            raise InputError(
                f"There is no such keyframe '{keyframe}' within the other arguments.",
                "Give the keyframe alone, or call this without one for a list.",
            )
        listed = sorted(frames, key=lambda frame: frame.time.timestamp())[-limit:]
        shown = listed[-_MOST_PICTURES:] if self._send_images else []
        jpegs = {f.id: jpeg for f in shown if (jpeg := stored_picture(memory.store, f.id))}
        document = {
            "keyframes": [
                vars(f) | {"world_from_camera": f.world_from_camera.tolist(), "sent": f.id in jpegs}
                for f in listed
            ],
            "total": len(frames),
            "sends_images": self._send_images,
        }
        return Reply(document, list(jpegs.values()))

    @cached_property
    def _agent(self) -> Agent:
        return Agent(self._memory)

    def _require(self, object_id: str) -> None:
        if self._memory.get(object_id) is None:
            raise InputError(f"There is no object '{object_id}'.", "Take an id from `find`.")
