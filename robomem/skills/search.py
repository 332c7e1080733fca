"""Going to look, for as long as the value of information says that a look is worth its way."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from robomem.geometry import Array, vector
from robomem.memory.graph import gap
from robomem.memory.memory import Memory
from robomem.planning.config import QuestionConfig
from robomem.planning.language import Query
from robomem.planning.listener import Guess, Listener
from robomem.planning.planner import Trip
from robomem.planning.recall.answer import called
from robomem.planning.recall.scene import Scene
from robomem.planning.sites import Belief, Beliefs, RoomPriors, Site
from robomem.planning.value import Option, Problem, Rule
from robomem.skills.patrol import Patrol

_WEIGHED = 10  # sites at a time: those with the most chance for their way
_STAND_OFF = 1.1  # metres from a site
_DETOUR = 1.4  # a way between two sites, over the straight line
_SWEEP = 0.9  # metres that a patrol drives for each square metre of open floor
_LEAST_SWEEP = 10.0  # metres
_AROUND = 1.2  # metres
_EVERYWHERE = "look everywhere"


class Search:
    """`scene` gives the memory as of a time, and so says which objects a mention means."""

    def __init__(
        self,
        memory: Memory,
        patrol: Patrol,
        config: QuestionConfig,
        rule: Rule,
        scene: Callable[[Memory, float], Scene] = Scene,
        listener: Listener | None = None,
    ) -> None:
        self._memory, self._patrol, self._config, self._rule = memory, patrol, config, rule
        self._pilot, self._trip, self._scene_at = patrol.pilot, Trip(), scene
        self._began, self._listener = self._pilot.robot.now(), listener

    def run(self, query: Query, priors: RoomPriors, around: Sequence[Array] = ()) -> Trip:
        """With `around`, points in the level frame, it looks only near those."""
        belief, trip = Beliefs(self._scene(), self._config, priors).about(query), self._trip
        if around:
            near = [site for site in belief.sites if cdist([site.point], around).min() < _AROUND]
            belief = replace(belief, sites=near, unmapped=0.0)
        reason: str | None = None
        while reason is None:
            sites, action, options = self.weigh(belief)
            trip.decisions.append(options)
            self._show(belief, options)
            if action is None:
                done = "not_worth_it" if belief.seeking else "checked"
                reason = trip.stopped_because if trip.stopped_because != "recalled" else done
                reason = reason if trip.steps else "recalled"
            elif action == len(sites):
                reason = self._sweep(query)
            else:
                reason, belief = self._visit(sites[action], belief, query)
        return replace(trip, stopped_because=reason, distance=round(self._pilot.distance, 2))

    def weigh(self, belief: Belief) -> tuple[list[Site], int | None, list[Option]]:
        """The most promising sites, and the rule's choice. One past the last site is a patrol."""
        sites = [site for site in belief.sites if site.found]
        ways = self._ways(sites)
        worths = np.array([site.chance * site.found for site in sites]) / ways
        best = [i for i in np.argsort(-worths, kind="stable")[:_WEIGHED] if worths[i]]
        sites = [sites[i] for i in best]
        names = [f"look {site.words}" for site in sites] + [_EVERYWHERE] * bool(belief.unmapped)
        return sites, *self._rule.decide(self._problem(belief, sites, ways[best]), names)

    def _show(self, belief: Belief, options: Sequence[Option]) -> None:
        if self._listener:
            to_world = self._pilot.level_from_world[:3, :3].T
            guesses = [Guess(s.words, vector(to_world @ s.point), s.chance) for s in belief.sites]
            self._listener.weighed(self._pilot.robot.now(), guesses, options)

    def _problem(self, belief: Belief, sites: Sequence[Site], ways: Array) -> Problem:
        """The hypotheses are every site, then the unmapped places, then none of them."""
        chances = [site.chance for site in belief.sites] + [belief.unmapped]
        chances.append(max(1 - sum(chances), 1e-6))
        # A clear view of a remembered spot shows the thing, or shows that it has gone.
        fails = [(1 - a.found) * bool(belief.seeking and a.thing) for a in sites]
        hits = [
            [a.found / (1 - failing) * (a is b) for b in belief.sites] + [0, 0]
            for a, failing in zip(sites, fails, strict=True)
        ]
        points = np.reshape([site.point[:2] for site in sites], (-1, 2))
        between = _DETOUR * (cdist(points, points) - _STAND_OFF).clip(min=0)
        costs = np.vstack([between + self._config.look_cost, ways])
        if belief.unmapped:
            found = self._config.found_in_place
            hits.append([found * bool(site.found) for site in belief.sites] + [found, 0])
            fails.append(0)
            sweep = max(_SWEEP * self._pilot.occupancy.open_area(), _LEAST_SWEEP)
            costs = np.column_stack([costs[[*range(len(costs)), -1]], [sweep] * (len(costs) + 1)])
        always = np.ones(len(hits), bool)
        matrix = np.reshape(hits, (len(hits), len(chances)))
        return Problem(
            np.array(chances), _answers(belief), matrix, always, always, costs, np.array(fails)
        )

    def _ways(self, sites: Sequence[Site]) -> Array:
        """What it costs to look at each from here; infinite if it cannot be neared."""
        routes = self._pilot.routes()
        off = cdist(np.reshape([site.point[:2] for site in sites], (-1, 2)), routes.places)
        near = off <= np.maximum(off.min(axis=1, keepdims=True, initial=np.inf), _STAND_OFF)
        lengths = np.where(near, routes.lengths, np.inf).min(axis=1, initial=np.inf)
        return np.asarray(lengths + max(self._config.look_cost, 1e-3))

    def _visit(self, site: Site, belief: Belief, query: Query) -> tuple[str | None, Belief]:
        """Why the search can stop, if it can, and the belief after the look."""
        say, thing = self._trip.steps.append, site.thing
        say(
            f"I remember {called(thing)} {site.words}, so I go to check."
            if thing
            else f"I go to look {site.words}."
        )
        seen, found = self._patrol.inspect(site.point, site.stand), site.found
        if thing:
            now = self._memory.get(thing.id) or thing
            if now.status == "missing" or gap(now, thing) > 0:
                say(f"It is no longer {site.words}.")
                found = 1.0 if belief.seeking else found  # absence took evidence of its own
            elif seen := now.last_seen.timestamp() > self._began:
                say("It is still there.")
                if belief.seeking:
                    return "confirmed", belief
        if not seen:
            say("I cannot get a clear view of that place.")
            self._trip.stopped_because = "unreachable" if thing else self._trip.stopped_because
        if belief.seeking and self._sighted(query):
            say("There it is.")
            return "found", belief
        return None, _after_a_miss(belief, site, found * seen)

    def _sweep(self, query: Query) -> str:
        self._trip.steps.append("I go to look everywhere.")
        for _ in self._patrol.stops():
            for _ in self._patrol.looks():
                if self._sighted(query):
                    self._trip.steps.append("There it is.")
                    return "found"
        self._trip.steps.append("There is nowhere left to look.")
        return "searched"

    def _sighted(self, query: Query) -> bool:
        return any(
            thing.status == "present" and thing.last_seen.timestamp() > self._began
            for thing in self._scene().subjects(query.thing)
        )

    def _scene(self) -> Scene:
        return self._scene_at(self._memory, self._pilot.robot.now())


def _answers(belief: Belief) -> Array:
    """Without a look, the answer is the remembered place, or else that there is nothing to find."""
    nothing = [False] * len(belief.sites) + [False, True]
    if not (belief.seeking and any(site.thing for site in belief.sites)):
        return np.array([nothing])
    if belief.whether:
        return np.array([np.logical_not(nothing), nothing])
    return np.array([[bool(site.thing) or site.agrees for site in belief.sites] + [False, False]])


def _after_a_miss(belief: Belief, site: Site, missed: float) -> Belief:
    """Bayes's rule, for a look that had the chance `missed` of a hit. A site gets one look."""
    rest = 1 - site.chance * missed
    tried = replace(
        site, chance=site.chance * (1 - missed), found=0, thing=None if missed else site.thing
    )
    sites = [tried if other is site else other for other in belief.sites]
    sites = [replace(other, chance=other.chance / rest) for other in sites]
    return replace(belief, sites=sites, unmapped=belief.unmapped / rest)
