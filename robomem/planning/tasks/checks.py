"""What is made sure of before anything moves: that the robot can, and that each phrase is clear."""

from collections.abc import Iterator

from robomem.errors import InputError, RobotError
from robomem.memory.objects import Object
from robomem.planning.language.query import PRONOUNS
from robomem.planning.recall.answer import joined
from robomem.planning.recall.scene import Scene
from robomem.planning.tasks import whereto
from robomem.planning.tasks.config import TaskConfig
from robomem.planning.tasks.critic import out_of_grasp
from robomem.planning.tasks.goal import FORMER, SPOTS, USUAL, Goal
from robomem.planning.tasks.lexicon import encloses, is_room, is_vessel
from robomem.planning.tasks.places import is_an_object
from robomem.planning.tasks.plan import Plan
from robomem.planning.tasks.referents import Phrase, Referents, described
from robomem.planning.tasks.steps import needs_the_gripper, the
from robomem.robot import FollowChunk, Navigate, Robot, require, verbs_of


def check_robot(plan: Plan, robot: Robot) -> None:
    require(robot, Navigate)
    arm = ("pick", "place") if FollowChunk in robot.capabilities else ()
    has = {"find", "go", *arm, *verbs_of(robot)}
    for step in plan.steps:
        if step.verb not in has:
            raise RobotError(
                f"The robot '{robot.name}' cannot {step.verb}, and would have to {step}.",
                f"Leave that out. Its skills are: {', '.join(sorted(has))}.",
            )


def check_phrases(
    plan: Plan, scene: Scene, referents: Referents, config: TaskConfig, pinches: bool
) -> dict[str, Object]:
    """The object that each phrase is taken for, but for those that have to be searched for.

    `pinches`: whether `config.arm` limits what the robot can pick up.
    """
    meant: dict[str, Object] = {}
    handled: set[str] = set()
    for goal in plan.goals:
        referents.begin(goal)
        _check_target(scene, goal)
        things = {
            name: _meant(scene, referents, goal, name, config) for name in _phrases(goal, scene)
        }
        for name, place in ((goal.object, goal.object_place), (goal.target, goal.target_place)):
            if name and (found := things.get(name)) and meant.setdefault(name, found) != found:
                meant[f"{name} {place}"] = found
        if (thing := things[goal.object]) and needs_the_gripper(goal):
            alone = len(referents.candidates(scene, goal.object)) == 1
            if pinches and alone and (why := out_of_grasp(scene, thing, config.arm)):
                raise InputError(f"That cannot be done: {why}.", "Check which thing is meant.")
        _check_spot(scene, goal, thing, goal.object in handled)
        handled.add(goal.object)
    referents.begin(None)
    return meant


def _phrases(goal: Goal, scene: Scene) -> Iterator[str]:
    yield goal.object
    if goal.target and is_an_object(scene, goal.target):
        yield goal.target


def _check_target(scene: Scene, goal: Goal) -> None:
    vocabulary, target = scene.memory.vocabulary, goal.target or ""
    if target in SPOTS or is_room(target) or not (noun := vocabulary.noun(target)):
        return
    entry = vocabulary[noun]
    hollow = (
        is_vessel(target) or encloses(target) or entry.kinds & {"container", "bag", "appliance"}
    )
    if entry.role in ("background", "person"):
        why = "things are set down on furniture only"
    elif goal.relation == "in" and entry.role == "thing" and not hollow:
        why = f"nothing goes in {the(target)}"
    else:
        return
    raise InputError(f"That cannot be done: {why}.", "Name another place.")


def _meant(
    scene: Scene, referents: Referents, goal: Goal, name: str, config: TaskConfig
) -> Object | None:
    several = name == goal.object and (goal.count > 1 or goal.every)
    phrase, things = Phrase.of(name), referents.candidates(scene, name)
    if phrase.unread:
        raise InputError(
            f'Things cannot be told apart by "{phrase.unread}".',
            'Say what it looks like or where it is, or say "the one you moved".',
        )
    if phrase.points_back and not things:
        why = "has been spoken of" if phrase.noun in PRONOUNS else "is known to have been moved"
        raise InputError(f'Nothing {why} that "{the(name)}" could mean.', "Name the thing.")
    if not several and (rivals := referents.rivals(scene, name, config.sure)):
        raise InputError(
            f'"{the(name).capitalize()}" may be any of several things: '
            f"{joined(described(scene, thing) for thing in rivals)}.",
            f'Say which, or say "any {name}" if that is all one.',
        )
    # It is bound now, before the robot's own deeds give it another meaning.
    if phrase.points_back and not referents.is_kept(name):
        for number, thing in reversed([*enumerate(things)]):
            referents.turn(name, number)
            referents.bind(name, thing)
    return things[0] if things else None


def _check_spot(scene: Scene, goal: Goal, thing: Object | None, handled: bool) -> None:
    if goal.target == USUAL and not (thing and whereto.usually(scene, thing)):
        unknown = "usually is"
    elif goal.target == FORMER and not (goal.states or handled):
        unknown = "" if thing and whereto.formerly(scene, thing) else "was before"
    else:
        return
    if unknown:
        raise InputError(
            f"The memory does not know where {the(goal.object)} {unknown}.",
            "Name the place where it is to go.",
        )
