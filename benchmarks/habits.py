"""Tomorrow's place: the habit model against a smoothed "where it was last". perception: oracle.

Patrols are drawn from the simulator's truth, with true identities, and nothing is rendered. The
baselines' smoothing is fitted on the development homes in each run. See docs/benchmarks.md.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timezone
from functools import partial

import numpy as np

from robomem.evaluation.metrics import Share
from robomem.geometry import Array
from robomem.memory.habits.model import Check, Habit, HabitConfig
from robomem.world import TrueObject
from robomem_sim.clock import DEFAULT_START_S
from robomem_sim.home.settings import HomeSettings
from robomem_sim.home.world import HomeWorld

DAY = 86400
HOURS = 8, 23  # of patrols and of questions
VISITED, MISSED = 0.8, 0.1  # the chance for each room, and for each look in it
SPANS = 7, 21  # days of patrols before a forecast
TOMORROWS = 21, 23, 25  # the days that are forecast
ASKED = 3  # times on each of them
ABLATIONS: dict[str, dict[str, float]] = {
    "habits": {},
    "habits, no hours": {"any_hour": 1e9},
    "habits, no kin": {"kin": 0},
    "habits, sightings only": {"missed_if_empty": 1, "missed_if_unnoticed": 1},
}

Forecast = dict[str | None, float]


@dataclass
class Case:
    """A thing's checks, and where it truly was at some times on the day after."""

    label: str
    checks: list[Check]
    truths: list[tuple[float, str | None]]
    moves: bool
    kin: list["Case"] = field(default_factory=list)

    @property
    def places(self) -> list[str]:
        return [check.found for check in self.checks if check.found]

    @property
    def missing(self) -> bool:
        return not next(c for c in reversed(self.checks) if c.found or c.empty).found

    def outcome(self, place: str | None) -> str | None:
        """All forecasts are scored over the places where it has been seen, and elsewhere."""
        return place if place in self.places else None


@dataclass(frozen=True)
class Patrol:
    time: float
    found: dict[str, str]
    tops: frozenset[str]  # supports in the rooms that it visited
    bare: frozenset[tuple[str, str]]  # (thing, place) where a look would show the spot empty


def patrol(world: HomeWorld, rng: np.random.Generator, ever: set[str]) -> Patrol:
    rooms = {room.name for room in world.rooms() if rng.random() < VISITED}
    truth = {thing.id: thing for thing in world.truth()}
    near = [thing for thing in truth.values() if thing.room in rooms]
    ever |= {thing.id for thing in truth.values() if thing.small}
    shut = {thing.id for thing in truth.values() if thing.state.get("open") is False}
    clear = {thing for thing in sorted(ever) if rng.random() > MISSED}
    found = {
        thing.id: where(thing) for thing in near if thing.id in clear and thing.inside not in shut
    }
    tops = {f"on {thing.id}" for thing in near}
    open_to_view = tops | {f"in {t.id}" for t in near if t.id not in shut}
    open_to_view |= {f"floor of {room}" for room in rooms}
    there = {(thing.id, where(thing)) for thing in near}
    bare = {(thing, place) for thing in clear for place in open_to_view} - there
    return Patrol(world.time, found, frozenset(tops), frozenset(bare))


def where(thing: TrueObject) -> str:
    if thing.inside:
        return f"in {thing.inside}"
    return f"on {thing.on}" if thing.on else f"floor of {thing.room}"


def checks_of(thing: str, patrols: Sequence[Patrol]) -> list[Check]:
    """As the memory has them: only the spot where a thing is believed to be can be seen empty."""
    checks: list[Check] = []
    believed: str | None = None
    for round_ in patrols:
        if thing in round_.found:
            believed = round_.found[thing]
            checks.append(Check(round_.time, believed))
        elif checks:
            empty = frozenset([believed] if believed and (thing, believed) in round_.bare else [])
            unnoticed = round_.tops & {c.found for c in checks if c.found != believed}
            if empty or unnoticed:
                checks.append(Check(round_.time, None, empty, unnoticed))
            believed = None if empty else believed
    return checks


def live(seed: int) -> dict[int, list[Case]]:
    """One home's cases, by the days of patrols."""
    rng = np.random.default_rng([seed, 1])
    midnight = (DEFAULT_START_S // DAY + int(rng.integers(28))) * DAY
    world = HomeWorld(HomeSettings(seed=seed, start=midnight))
    patrols, truths = [], defaultdict(list)
    labels: dict[str, str] = {}
    ever: set[str] = set()
    for day in range(max(TOMORROWS) + 1):
        hours = rng.uniform(*HOURS, 1 + ASKED * (day in TOMORROWS))
        for hour in sorted(hours):
            world.pass_time(midnight + day * DAY + hour * 3600 - world.time)
            if hour == hours[0]:
                patrols.append(patrol(world, rng, ever))
                labels |= {thing.id: thing.label for thing in world.truth() if thing.small}
            else:
                truths[day].append((world.time, {t.id: where(t) for t in world.truth()}))
    moved = {event.id for event in world.events(0, world.time) if event.kind != "state"}
    cases: dict[int, list[Case]] = {span: [] for span in SPANS}
    for span in SPANS:
        for day in TOMORROWS:
            known = [
                Case(label, checks, [(t, at.get(thing)) for t, at in truths[day]], thing in moved)
                for thing, label in labels.items()
                if (checks := checks_of(thing, patrols[day - span : day]))
            ]
            for case in known:
                case.kin = [o for o in known if o.label == case.label and o is not case]
            cases[span] += known
    return cases


def habits(config: HabitConfig, case: Case) -> list[Forecast]:
    kin = [Habit(other.checks, config, timezone.utc) for other in case.kin[: config.kin]]
    habit = Habit(case.checks, config, timezone.utc, kin)
    return [habit.at(time) for time, _ in case.truths]


class LastPlace:
    """A mixture of the last place, any place that it has had, and elsewhere.

    Its weights are the likeliest for the development homes, apart for things seen to have gone.
    With `frequencies`, how often it was in each place joins the mixture, and things that have had
    several places get weights of their own.
    """

    def __init__(self, cases: Sequence[Case], *, frequencies: bool) -> None:
        self._frequencies = frequencies
        rows = defaultdict(list)
        for case in cases:
            parts = self._parts(case)
            for _, place in case.truths:
                rows[self._group(case)].append([p.get(case.outcome(place), 0) for p in parts])
        self._weights = {group: self._fit(np.array(fits)) for group, fits in rows.items()}

    def __call__(self, case: Case) -> list[Forecast]:
        forecast: Forecast = defaultdict(float)
        for weight, part in zip(self._weights[self._group(case)], self._parts(case), strict=True):
            for place, share in part.items():
                forecast[place] += weight * share
        return [forecast] * len(case.truths)

    def _group(self, case: Case) -> tuple[bool, bool]:
        return case.missing, self._frequencies and len(set(case.places)) > 1

    def _parts(self, case: Case) -> list[Forecast]:
        places, counts = case.places, Counter(case.places)
        parts: list[Forecast] = [{places[-1]: 1}, dict.fromkeys(counts, 1 / len(counts)), {None: 1}]
        often: Forecast = {place: count / len(places) for place, count in counts.items()}
        return [*parts, often] if self._frequencies else parts

    @staticmethod
    def _fit(fits: Array) -> Array:
        """Expectation maximisation, with one case's worth for each part so that none is nil."""
        weights = np.ones(fits.shape[1])
        for _ in range(300):
            weights = 1 + (fits * weights / (fits @ weights)[:, None]).sum(axis=0)
        return np.asarray(weights / weights.sum())


def scores(case: Case, forecasts: Sequence[Forecast]) -> Iterator[tuple[float, ...]]:
    """For each time: 1, log-loss, top-1, whether it is at home, and in the best named place."""
    for (_, place), forecast in zip(case.truths, forecasts, strict=True):
        folded: Forecast = defaultdict(float)
        for named, probability in forecast.items():
            folded[case.outcome(named)] += probability
        outcome = case.outcome(place)
        best = max(folded, key=folded.__getitem__)
        first = max(filter(None, forecast), key=forecast.__getitem__)
        yield 1, -np.log(folded[outcome]), best == outcome, place is not None, first == place


def totals(homes: Sequence[Sequence[Case]], method: Callable[[Case], list[Forecast]]) -> Array:
    """Sums of `scores` as (all things and those that move, homes, scores)."""
    sums = np.zeros((2, len(homes), 5))
    for home, cases in enumerate(homes):
        for case in cases:
            sums[: 1 + case.moves, home] += np.sum([*scores(case, method(case))], axis=0)
    return sums


def figure(parts: Array, wholes: Array) -> str:
    """Pooled over things, with a 95% interval over homes."""
    metric, values = Share("", trials=False), list(zip(parts, wholes, strict=True))
    low, high = metric.interval(values) or (metric.pool(values),) * 2
    return f"{metric.pool(values):.3f} ({low:.3f} to {high:.3f})"


def row(name: str, sums: Array, counts: Array) -> str:
    cells = (figure(sums[:, part], counts[:, whole]) for part, whole in ((1, 0), (2, 0), (4, 3)))
    return f"| {name} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1000, help="the first home's")
    parser.add_argument("--homes", type=int, default=40)
    parser.add_argument("--development", type=int, default=20, help="homes, from seed 0")
    options = parser.parse_args()
    development = [live(seed) for seed in range(options.development)]
    homes = [live(options.seed + i) for i in range(options.homes)]
    print(f"perception: oracle; {options.homes} homes from seed {options.seed}")
    for span in SPANS:
        tuning = [case for home in development for case in home[span]]
        baselines = {
            "last place": LastPlace(tuning, frequencies=False),
            "last place and frequencies": LastPlace(tuning, frequencies=True),
        }
        ours = {n: partial(habits, HabitConfig.model_validate(s)) for n, s in ABLATIONS.items()}
        cases = [home[span] for home in homes]
        results = {name: totals(cases, method) for name, method in (baselines | ours).items()}
        for i, things in enumerate(("all small things", "things that ever move")):
            counts = results["habits"][i]
            print(f"\n{span} days, {things}: {counts[:, 0].sum():.0f} forecasts\n")
            print("| Method | Log-loss, nats | Top-1 | First look |\n|---|---|---|---|")
            for name, sums in results.items():
                print(row(name, sums[i], counts))
            for name in baselines:
                print(row(f"habits minus {name}", counts - results[name][i], counts))


if __name__ == "__main__":
    main()
