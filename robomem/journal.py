"""What an agent tells a robot that is being recorded: its calls and its VLM's replies."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from robomem.frame import Frame
from robomem.geometry import Array
from robomem.logs.episodes.events import failure_facts
from robomem.memory.memory import Memory
from robomem.models import VLM
from robomem.planning.dialogue import Chat
from robomem.robot import Observation, Robot, Witness

_Result = TypeVar("_Result")


class Journal:
    """With any other robot, it only passes things through. `parts` are the agent's own."""

    def __init__(self, robot: Robot | None, memory: Memory, **parts: object) -> None:
        self._witness, self._memory = robot if isinstance(robot, Witness) else None, memory
        self._agent = self._witness and self._witness.join(
            memory,
            memory.store.copy,
            settings=memory.config.model_dump(mode="json", exclude_unset=True),
            timezone=memory.timezone.key,
            parts=[name for name, part in parts.items() if part is not None],
        )

    def call(self, method: str, run: Callable[[], _Result], **arguments: Any) -> _Result:
        if self._witness is None:
            return run()
        self._witness.note("call", agent=self._agent, method=method, arguments=arguments)
        try:
            result = run()
        except BaseException as error:
            self._witness.note("result", **failure_facts(error))
            raise
        if result is not None:
            self._witness.note("result", result=result, memory=self._summary())
        return result

    def show(self, seen: Frame | Observation) -> None:
        if self._witness and isinstance(seen, Frame):
            self._witness.show(Observation(seen.time, {seen.camera: seen}))
        elif self._witness and isinstance(seen, Observation):
            self._witness.show(seen)

    def vlm(self, load: Callable[[], VLM]) -> VLM:
        """A rerun takes its replies from the record, and so never loads it."""
        if self._witness is None:
            return load()
        chats = self._witness.consult(lambda: isinstance(load(), Chat), method="can chat")
        return (_HeardChat if chats else _Heard)(load, self._witness)

    def _summary(self) -> dict[str, Any]:
        things = self._memory.objects()
        known = repr([(thing.id, thing.label, thing.status) for thing in things]).encode()
        total = np.sum([thing.position for thing in things] or [(0, 0, 0)], axis=0)
        digest = hashlib.sha256(known).hexdigest()[:16]
        return {"objects": len(things), "ids and labels": digest, "sum of positions": total}


class _Heard:
    def __init__(self, load: Callable[[], Any], witness: Witness) -> None:
        self._load, self._witness = load, witness

    def score(self, question: str, answers: Sequence[str], images: Sequence[Array] = ()) -> Array:
        def ask() -> Array:
            return np.asarray(self._load().score(question, answers, images), float)

        facts = {"question": question, "answers": answers, "pictures": len(images)}
        return np.array(self._witness.consult(ask, method="score", **facts), float)

    def reply(self, question: str, images: Sequence[Array] = ()) -> str:
        def ask() -> Any:
            return self._load().reply(question, images)

        facts = {"question": question, "pictures": len(images)}
        return str(self._witness.consult(ask, method="reply", **facts))


class _HeardChat(_Heard):
    def chat(self, messages: Sequence[Mapping[str, str]]) -> str:
        def ask() -> Any:
            return self._load().chat(messages)

        return str(self._witness.consult(ask, method="chat", messages=messages))
