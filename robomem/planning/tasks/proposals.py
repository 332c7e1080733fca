"""Goals from a planner other than the grammar: a capable language model, or a user's own."""

import json
from collections.abc import Sequence
from typing import Protocol

from pydantic import Field, TypeAdapter, ValidationError

from robomem.errors import InputError
from robomem.memory.objects import Object
from robomem.planning.dialogue import Chat, fault_in, json_in, labels_of
from robomem.planning.tasks.goal import FORMER, START, USUAL, Goal
from robomem.settings import Settings

_TURNS = 3
_MOST = 100  # things in one goal
_LONGEST = 100  # characters of a phrase
_BRIEF = """You turn an instruction for a robot with one gripper into goals, which it meets in turn.
It knows of: {labels}. It can search for other things.
Reply with one JSON object and nothing else. It is one of:
{{"goals": [GOAL, ...]}}
{{"refusal": REASON}} if the instruction is unclear or impossible. Never guess.
GOAL follows this schema. `object` and `target` are noun phrases in the singular, with no article. \
`object` may be "it" for the thing last spoken of, and `target` may be "{former}", "{usual}" or \
"{start}".
{schema}"""


class TaskPlanner(Protocol):
    def propose(self, instruction: str, things: Sequence[Object]) -> Sequence[Goal]:
        """The goals of an instruction, given what the memory holds. Raise InputError to refuse.

        They get the same checks as the grammar's do.
        """


class _Goals(Settings):
    goals: list[Goal] = Field(min_length=1, max_length=20)


class _Refusal(Settings):
    refusal: str = Field(min_length=1, max_length=300)


_REPLY: TypeAdapter[_Goals | _Refusal] = TypeAdapter(_Goals | _Refusal)
_GOAL = TypeAdapter(Goal)


class ModelPlanner:
    def __init__(self, model: Chat) -> None:
        self._model = model

    def propose(self, instruction: str, things: Sequence[Object]) -> Sequence[Goal]:
        brief = _BRIEF.format(
            labels=labels_of(things) or "nothing yet",
            former=FORMER,
            usual=USUAL,
            start=START,
            schema=json.dumps(_GOAL.json_schema()),
        )
        messages = [{"role": "system", "content": brief}, {"role": "user", "content": instruction}]
        for _ in range(_TURNS):
            text = self._model.chat(messages)
            try:
                reply = _REPLY.validate_json(json_in(text))
                if isinstance(reply, _Goals):
                    return [_whole(goal) for goal in reply.goals]
            except ValueError as error:
                said = fault_in(error)
                messages += (
                    {"role": "assistant", "content": text},
                    {"role": "user", "content": said},
                )
            else:
                reason = reply.refusal.rstrip(".")
                raise InputError(f"The planning model refuses: {reason}.", "Say it another way.")
        raise InputError(
            "The planning model proposed no goals that can be used.",
            "Say it another way, or leave models.endpoint.plans off to use the grammar.",
        )


def proposed(planner: TaskPlanner, instruction: str, things: Sequence[Object]) -> list[Goal]:
    """A planner's goals, once they are known to be well formed."""
    goals = planner.propose(instruction, things)
    try:
        checked = [_whole(_GOAL.validate_python(vars(goal))) for goal in goals]
    except (TypeError, ValueError) as error:
        why = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
        raise InputError(
            f"The planner proposed a goal that cannot be used: {why}.",
            "Have it return a list of robomem.Goal.",
        ) from error
    if not checked:
        raise InputError("The planner proposed no goal.", "Say what is to be done to a thing.")
    return checked


def _whole(goal: Goal) -> Goal:
    phrases = [goal.object, *([] if goal.target is None else [goal.target])]
    if not all(len(phrase) < _LONGEST and any(map(str.isalpha, phrase)) for phrase in phrases):
        raise ValueError("an object or a target must be a short noun phrase")
    if (goal.target is not None) != (goal.relation in ("on", "in", "near")):
        raise ValueError("a target goes with the relation on, in or near")
    if not (goal.states or goal.relation) or not 1 <= goal.count <= _MOST:
        raise ValueError(f"a goal needs a state or a relation, and a count from 1 to {_MOST}")
    return goal
