"""The closed loop: take a goal's steps in turn, and plan anew from each setback."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from robomem.memory.holding import Holding
from robomem.memory.memory import Memory
from robomem.memory.objects import Object
from robomem.planning.recall.answer import called, capital, joined
from robomem.planning.recall.scene import Scene
from robomem.planning.tasks import critic, whereto
from robomem.planning.tasks.advice import Adviser
from robomem.planning.tasks.config import TaskConfig
from robomem.planning.tasks.critic import Setback
from robomem.planning.tasks.goal import ASIDE, FORMER, SPOTS, START, USUAL, Goal, State
from robomem.planning.tasks.plan import Plan
from robomem.planning.tasks.referents import Referents
from robomem.planning.tasks.report import GoalReport, Report, summary
from robomem.planning.tasks.steps import SKILLS, Situation, Step, errand, name_of, the
from robomem.planning.tasks.whereto import Destination
from robomem.skills.finding import Finder
from robomem.skills.handling import Hands
from robomem.skills.motion import Pilot

_CLOSINGS = 2
_UNKNOWN = "thing that I hold"


@dataclass
class _Errand:
    """One of a goal's things, and how far it has got."""

    goal: Goal
    name: str
    states: list[State]
    setbacks: Counter[str] = field(default_factory=Counter)
    ajar: list[str] = field(default_factory=list)
    doubts: dict[str, str] = field(default_factory=dict)


class Errands:
    def __init__(
        self,
        memory: Memory,
        pilot: Pilot,
        finder: Finder,
        hands: Hands,
        holding: Holding,
        referents: Referents,
        adviser: Adviser,
        config: TaskConfig,
    ) -> None:
        self._memory, self._pilot, self._finder, self._hands = memory, pilot, finder, hands
        self._referents, self._adviser, self._config = referents, adviser, config
        self._situation, self._said, self._replans = Situation(), list[str](), 0
        self._remarks: list[str] = []
        self._load = holding.held if hands.holding else None
        self._origins: dict[str, Object] = {}
        """Each thing that has been taken, by its id, as it stood where "back" is."""
        self._start, self._began = pilot.position, pilot.robot.now()

    def run(self, plan: Plan, on_step: Callable[[str], None] | None) -> Report:
        self._on_step = on_step
        reports: list[GoalReport] = []
        for goal in plan.goals:
            failed = {report.goal.object for report in reports if not report.done}
            if lacking := failed & {goal.target, goal.object if goal.relation else None}:
                reason = f"it depends on what was not done with {the(min(filter(None, lacking)))}"
                reports.append(GoalReport(goal, False, reason))
            else:
                reports.append(self._pursue(goal))
        if self._hands.holding and not (reports[-1].done and reports[-1].goal.relation == "held"):
            self._remarks.append(
                f"I still hold {called(self._load) if self._load else 'something'}."
            )
        return Report(
            all(report.done for report in reports),
            summary(reports, self._remarks),
            reports,
            self._said,
            round(self._pilot.distance, 2),
            round(self._pilot.robot.now() - self._began, 1),
            self._replans,
        )

    def _pursue(self, goal: Goal) -> GoalReport:
        name, things, doubts = name_of(goal), list[Object](), list[str]()
        self._referents.begin(goal)
        least = 1 if goal.every else goal.count
        while len(things) < least or (goal.every and self._referents.has_more(self._scene(), name)):
            self._referents.turn(name, len(things))
            states = [state for state in goal.states if state != "sliced" or not things]
            job = _Errand(goal, name, states)
            try:
                things.append(self._see_through(job))
            except Setback as setback:
                count = f"I did {len(things)} of them, but " if things else ""
                return GoalReport(goal, False, f"{count}{setback}", things)
            doubts += job.doubts.values()
        self._situation.after(goal)
        return GoalReport(goal, not doubts, next(iter(doubts), None), things)

    def _see_through(self, job: _Errand) -> Object:
        """Each skill has `tries` setbacks at most, so this ends."""
        self._situation.shut_in = None
        while failed := self._follow(job):
            step, setback = failed
            job.setbacks[step.skill] += 1
            self._say(f"{capital(str(setback))}.")
            spent = job.setbacks[step.skill] >= self._config.tries or not self._config.critic
            if setback.final or spent:
                self._wind_up(job, worked=False)
                raise setback
            self._replans += 1
        self._wind_up(job, worked=True)
        return self._object(job.name)

    def _follow(self, job: _Errand) -> tuple[Step, Setback] | None:
        """Plan from the situation as it is, and go on until a step fails."""
        self._situation.held = self._held_name(job)
        for step in errand(job.goal, job.name, job.states, self._situation):
            try:
                self._take(job, step)
                if step.skill == "find" and step.object == job.name and self._is_met(job):
                    self._say(f"{capital(called(self._object(job.name)))} is where it should be.")
                    break
            except Setback as setback:
                return step, setback
        return None

    def _take(self, job: _Errand, step: Step) -> None:
        """`go` is the start of the step after it, since that decides where to stand."""
        if step.skill == "find":
            self._find(job, step)
        elif step.skill == "pick":
            self._pick(job, step)
        elif step.skill == "place":
            self._place(job, step)
        elif step.skill == "close" and step.object in job.ajar:
            self._close_again(job, step.object)
        elif step.skill != "go":
            self._operate(job, step)

    def _find(self, job: _Errand, step: Step) -> None:
        if self._scene().rooms(step.object):
            return
        thing = self._finder.find(step.object, self._say)
        if step.object == job.name and self._may_be_shut_in(job, thing, sure=True):
            raise Setback(f"{called(thing)} is shut in {the(self._situation.shut_in or '')}")

    def _may_be_shut_in(self, job: _Errand, thing: Object, *, sure: bool) -> bool:
        """If so, the next plan opens its container. If `sure`, an open one is trusted to be so."""
        container = self._memory.get(thing.inside.id) if thing.inside and not job.ajar else None
        if container is None or (sure and container.state.get("open")):
            return False
        self._situation.shut_in = container.label
        self._situation.opened.discard(container.label)
        self._referents.bind(container.label, container, keep=True)
        return True

    def _pick(self, job: _Errand, step: Step) -> None:
        name, thing = step.object, self._object(step.object)

        def recognise(seen: Object) -> None:
            if not self._referents.fit(self._scene(), name, seen):
                self._referents.release(name, for_good=True)
                reason = f"from close by, what I took for {the(name)} is {called(seen)}"
                raise Setback(reason, by_chance=True)
            self._note_doubt(job, name, seen)

        self._say(f"I go to pick up {called(thing)} {self._scene().place(thing)}.")
        self._load, earlier = None, whereto.formerly(self._scene(), thing)
        try:
            self._hands.pick(thing.label, thing, recognise)
        except Setback:
            self._may_be_shut_in(job, thing, sure=False)
            raise
        self._load = self._memory.get(thing.id) or thing
        goes_back = job.goal.target == FORMER and not job.goal.states
        self._origins.setdefault(self._load.id, (goes_back and earlier) or thing)
        self._referents.bind(name, thing, keep=True)

    def _place(self, job: _Errand, step: Step) -> None:
        if (thing := self._load) is None:
            raise Setback("I hold something that I do not know, and cannot set it down", final=True)
        choices = self._destinations(step, thing)
        self._say(f"I go to put {called(thing)} {step.detail} {the(step.target or '')}.")
        if not any(self._hands.place(thing.label, thing, where) for where in choices):
            places = joined(called(where.place) for where in choices)
            raise Setback(f"I see no room for {called(thing)} at {places}", final=True)
        if step.target and step.target not in SPOTS and not self._scene().rooms(step.target):
            self._note_doubt(job, step.target, self._object(step.target))
            self._referents.bind(step.target, self._object(step.target), keep=True)

    def _operate(self, job: _Errand, step: Step) -> None:
        name = step.target or step.object
        thing, inner = self._object(name), self._referents.bound(self._scene(), job.name)
        self._say(f"I go to {step}.")
        self._hands.operate(step, thing, inner if inner and inner.inside else None)
        self._note_doubt(job, name, self._memory.get(thing.id) or thing)
        if name == job.name or step.skill not in ("open", "close"):
            job.states.remove(next(s for s in job.states if SKILLS[s] == step.skill))
        elif step.skill == "open" and name not in job.ajar:
            job.ajar.append(name)

    def _close_again(self, job: _Errand, container: str) -> None:
        """It was only opened on the way, so the goal does not depend on this."""
        job.ajar.remove(container)
        for _ in range(_CLOSINGS):
            try:
                self._operate(job, Step("close", container))
                return
            except Setback as setback:
                self._say(f"{capital(str(setback))}.")
        self._remarks.append(f"I may have left {the(container)} open.")

    def _destinations(self, step: Step, thing: Object) -> list[Destination]:
        """The best first."""
        scene, target, here = self._scene(), step.target or FORMER, self._pilot.position
        if target in (FORMER, USUAL):
            then = self._then(target, thing)
            choices = [whereto.at(scene, then)] if then else []
        elif target in (START, ASIDE):
            choices = whereto.nearest_tops(
                scene, self._start if target == START else here, scene.tops
            )
        elif rooms := {room.id for room in scene.rooms(target)}:
            tops = [top for top in scene.tops if top.room and top.room.id in rooms]
            choices = whereto.nearest_tops(scene, here, tops)
        elif step.detail == "near":
            choices = whereto.beside(scene, self._object(target))
        else:
            choices = [whereto.on_or_in(scene, step.detail or "on", self._object(target))]
        if not choices:
            raise Setback(f"I know of no surface {step.detail} {the(target)}", final=True)
        return choices

    def _then(self, target: str, thing: Object) -> Object | None:
        """The thing as it was in its usual or its former place."""
        if target == USUAL:
            return whereto.usually(Scene(self._memory, self._began), thing)
        return self._origins.get(thing.id) or whereto.formerly(self._scene(), thing)

    def _is_met(self, job: _Errand) -> bool:
        goal, scene, thing = job.goal, self._scene(), self._object(job.name)
        if job.states or not (goal.target and goal.relation) or not self._config.critic:
            return False
        if goal.target in (FORMER, USUAL):
            then = self._then(goal.target, thing)
            met = then is not None and whereto.is_at(thing, then)
        elif rooms := scene.rooms(goal.target):
            met = thing.room in [room.ref for room in rooms]
        else:
            targets = [] if goal.target in SPOTS else self._referents.candidates(scene, goal.target)
            there = [t for t in targets[:1] if critic.is_there(scene, thing, goal.relation, t)]
            for target in there:
                self._note_doubt(job, goal.target, target)
            met = bool(there)
        if met:
            self._hands.confirm(thing, self._began)
            self._note_doubt(job, job.name, thing)
        return met

    def _wind_up(self, job: _Errand, worked: bool) -> None:
        """Close what was opened on the way, and keep in mind what the phrases meant."""
        for container in [*job.ajar]:
            self._close_again(job, container)
        scene, referents = self._scene(), self._referents
        for name in filter(None, (job.goal.target, job.name)):
            if thing := referents.bound(scene, name):
                if self._config.short_term:
                    self._memory.short_term.use(thing.id)
                if referents.is_a_name(name):
                    self._adviser.learn_meaning(scene.at, name, thing, worked and not job.doubts)

    def _note_doubt(self, job: _Errand, name: str, thing: Object) -> None:
        if (
            self._config.critic
            and self._referents.fit(self._scene(), name, thing) < self._config.sure
        ):
            job.doubts[name] = f"I am not sure that it was {the(name)}"
        elif not self._referents.is_kept(name):
            job.doubts.pop(name, None)

    def _held_name(self, job: _Errand) -> str | None:
        """The phrase for what the gripper holds: the errand's own, if it can mean that."""
        if not self._hands.holding:
            return None
        scene = self._scene()
        for name in (job.name, "knife") if self._load else ():
            things = self._referents.candidates(scene, name)
            if self._load and self._load.id in (thing.id for thing in things):
                self._referents.bind(name, self._load, keep=True)
                return name
        return self._load.label if self._load else _UNKNOWN

    def _object(self, name: str) -> Object:
        return self._referents.bound(self._scene(), name) or self._finder.find(name, self._say)

    def _scene(self) -> Scene:
        return Scene(self._memory, self._pilot.robot.now())

    def _say(self, sentence: str) -> None:
        self._said.append(sentence)
        if self._on_step:
            self._on_step(sentence)
