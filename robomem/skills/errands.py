"""The closed loop: take a goal's steps in turn, and plan anew from each setback."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from robomem.memory.holding import Holding
from robomem.memory.memory import Memory
from robomem.memory.objects import Object
from robomem.planning.recall.answer import called, capital, joined
from robomem.planning.recall.scene import Scene
from robomem.planning.tasks import critic
from robomem.planning.tasks.advice import Adviser
from robomem.planning.tasks.config import TaskConfig
from robomem.planning.tasks.critic import Setback, Unseen
from robomem.planning.tasks.goal import FORMER, Goal, State
from robomem.planning.tasks.places import Places, is_an_object
from robomem.planning.tasks.plan import Plan
from robomem.planning.tasks.referents import Referents
from robomem.planning.tasks.report import GoalReport, Report, summary
from robomem.planning.tasks.steps import SKILLS, Situation, Step, errand, name_of, the
from robomem.skills.finding import Finder
from robomem.skills.handling import Hands
from robomem.skills.motion import Pilot

_OPENINGS = _CLOSINGS = 2
_OTHERS = 2  # things that are given up for another, in one errand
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
    passed_over: int = 0
    doorless: bool = False
    """Whether what the memory took for its container has failed to open, so may be none."""
    touched: list[Object] = field(default_factory=list)
    """The thing where the gripper met it, and the places where it was to be set down."""
    first: str | None = None
    """The id of the thing that its phrase was first taken to mean."""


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
        self._left_open: set[str] = set()
        self._undone: set[str] = set()
        """Objects of goals whose steps failed. One that is only in doubt stops no later goal."""
        self._holding, self._load = holding, holding.held if hands.holding else None
        self._began, self._places = pilot.robot.now(), Places(self._scene(), pilot.position)

    def run(self, plan: Plan, on_step: Callable[[str], None] | None) -> Report:
        self._on_step = on_step
        reports: list[GoalReport] = []
        for goal in plan.goals:
            if lacking := self._undone & {goal.target, goal.object if goal.relation else None}:
                reason = f"it depends on what was not done with {the(min(filter(None, lacking)))}"
                self._undone.add(goal.object)
                reports.append(GoalReport(goal, False, reason))
            else:
                reports.append(self._pursue(goal))
        remarks = [f"I may have left {the(name)} open." for name in sorted(self._left_open)]
        if self._hands.holding and not (reports[-1].done and reports[-1].goal.relation == "held"):
            load = called(self._load) if self._load else "something"
            remarks.append(f"I still hold {load}.")
        return Report(
            all(report.done for report in reports),
            summary(reports, remarks),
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
                self._undone.add(goal.object)
                return GoalReport(goal, False, f"{count}{setback}", things)
            doubts += job.doubts.values()
        self._situation.after(goal)
        return GoalReport(goal, not doubts, next(iter(doubts), None), things)

    def _see_through(self, job: _Errand) -> Object:
        """Each skill has `tries` setbacks at most, for each of a few things, so this ends."""
        self._situation.shut_in = None
        while failed := self._follow(job):
            step, setback = failed
            job.setbacks[step.skill] += 1
            self._say(f"{capital(str(setback))}.")
            spent = job.setbacks[step.skill] >= self._config.tries or not self._config.critic
            if setback.final or spent:
                self._wind_up(job, worked=False)
                raise setback
            if step.skill == "open" and step.object == self._situation.shut_in:
                job.doorless = job.setbacks["open"] >= _OPENINGS
                self._situation.shut_in = None if job.doorless else step.object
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
        if not is_an_object(self._scene(), step.object):
            return
        near = job.touched if step.object == job.name else []
        thing = self._finder.find(step.object, self._say, near)
        if step.object != job.name:
            return
        job.first = job.first or thing.id
        if self._may_be_shut_in(job, thing, sure=True):
            raise Setback(f"{called(thing)} is shut in {the(self._situation.shut_in or '')}")

    def _may_be_shut_in(self, job: _Errand, thing: Object, *, sure: bool) -> bool:
        """If so, the next plan opens its container. If `sure`, an open one is trusted to be so."""
        inside = None if job.ajar or job.doorless else thing.inside
        container = self._memory.get(inside.id) if inside else None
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

        def touch(seen: Object) -> None:
            self._places.about_to_touch(self._scene(), seen, job.goal)
            job.touched.append(seen)

        self._say(f"I go to pick up {called(thing)} {self._scene().place(thing)}.")
        try:
            self._hands.pick(thing, recognise, touch)
        except Setback as setback:
            self._load = self._holding.held  # it may have taken another thing
            if self._may_be_shut_in(job, thing, sure=False):
                raise
            if isinstance(setback, Unseen):
                self._referents.miss(thing, self._pilot.robot.now())
            elif self._turns_to_another(job, name, setback):
                raise Setback(f"{setback}, so I try another", by_chance=True) from setback
            raise
        self._load = self._memory.get(thing.id) or thing
        self._referents.bind(name, thing, keep=True)

    def _turns_to_another(self, job: _Errand, name: str, setback: Setback) -> bool:
        """From a thing that is out of reach or resists, if another will do as well."""
        hopeless = setback.final or (not setback.by_chance and job.setbacks["pick"] > 0)
        if not hopeless or job.passed_over >= _OTHERS or self._hands.holding:
            return False
        if not self._referents.has_another(self._scene(), name, self._config.sure):
            return False
        self._referents.release(name, for_good=True)
        job.passed_over, job.setbacks["pick"], job.touched = job.passed_over + 1, -1, []
        return True

    def _place(self, job: _Errand, step: Step) -> None:
        if (thing := self._load) is None:
            raise Setback("I hold something that I do not know, and cannot set it down", final=True)
        scene, target = self._scene(), step.target or FORMER
        choices = self._places.destinations(scene, step, thing, self._pilot.position, self._object)
        if not choices:
            raise Setback(f"I know of no surface {step.detail} {the(target)}", final=True)
        self._say(f"I go to put {called(thing)} {step.detail} {the(target)}.")
        job.touched += [where.place for where in choices]
        if not any(self._hands.place(thing, where) for where in choices):
            places = joined(called(where.place) for where in choices)
            raise Setback(f"I see no room for {called(thing)} at {places}", final=True)
        if is_an_object(scene, target):
            self._note_doubt(job, target, self._object(target))
            self._referents.bind(target, self._object(target), keep=True)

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
        self._left_open.add(container)

    def _is_met(self, job: _Errand) -> bool:
        goal, scene, thing = job.goal, self._scene(), self._object(job.name)
        if job.states or not (goal.target and goal.relation) or not self._config.critic:
            return False
        if not is_an_object(scene, goal.target):
            met = self._places.is_at(scene, thing, goal.target)
        elif target := next(iter(self._referents.candidates(scene, goal.target)), None):
            there = critic.is_there(scene, thing, goal.relation, target)
            if met := there and self._finder.convinces(target):
                self._note_doubt(job, goal.target, target)
        else:
            met = False
        if met and self._is_a_namesake(job, thing):
            self._referents.release(job.name, for_good=True)
            raise Setback(f"{called(thing)} {scene.place(thing)} is another one", by_chance=True)
        if met:
            try:
                self._hands.confirm(thing, self._began)
            except Unseen:
                self._referents.miss(thing, self._pilot.robot.now())
                raise
            self._note_doubt(job, job.name, thing)
        return met

    def _is_a_namesake(self, job: _Errand, thing: Object) -> bool:
        """Of a particular thing that has gone. Two that were known at one time are not the same."""
        first = self._memory.get(job.first) if job.first else None
        if first is None or first.id == thing.id or self._referents.is_any(job.name):
            return False
        return first.status == "missing" and thing.first_seen < first.last_seen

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
        fit = self._referents.fit(self._scene(), name, thing)
        if self._config.critic and fit < self._config.sure:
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
