"""The interval logic, against a model that replays single frames in order of time."""

import math
from itertools import groupby

from hypothesis import given, settings
from hypothesis import strategies as st

from robomem.memory.stays import Mark, Stay, stays_from
from robomem.memory.steps import steps

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)
visits = st.lists(st.lists(st.booleans(), min_size=1, max_size=6), max_size=6)


def frames_of(looks):
    return [[(100 * v + i, found) for i, found in enumerate(own)] for v, own in enumerate(looks)]


def marks_of(looks):
    """Like looks in a row within a visit are one mark, as in the file."""
    runs = [list(run) for own in frames_of(looks) for _, run in groupby(own, lambda f: f[1])]
    return [Mark(run[0][0], run[-1][0], run[0][1], len(run)) for run in runs]


def brute_force(frames, needed):
    """For each frame: whether the thing is there, gone, or not yet known."""
    verdicts = []
    for i, (_, found) in enumerate(frames):
        finds = [j for j, (_, other) in enumerate(frames) if other]
        before = max((j for j in finds if j <= i), default=-1)
        after = min((j for j in finds if j >= i), default=len(frames))
        gone = not found and after - before - 1 >= needed
        verdicts.append("unknown" if before < 0 else "gone" if gone else "there")
    return verdicts


@seeded
@given(visits, st.integers(1, 4), st.randoms(use_true_random=False))
def test_stays_agree_with_a_frame_by_frame_model_in_any_order(looks, needed, random):
    frames, marks = [f for own in frames_of(looks) for f in own], marks_of(looks)
    random.shuffle(marks)
    stays = stays_from("t", marks, needed)

    def status(time):
        begun = [stay for stay in stays if stay.first_seen <= time]
        return "unknown" if not begun else "gone" if begun[-1].end <= time else "there"

    assert [status(time) for time, _ in frames] == brute_force(frames, needed)
    for stay in stays:
        assert stay.last_seen == max(t for t, found in frames if found and t < stay.end)
        lead = [frame for frame in frames if frame[0] < stay.first_seen][-needed:]
        shown_empty = len(lead) == needed and not any(found for _, found in lead)
        assert stay.empty_before == (lead[-1][0] if shown_empty else None)


@seeded
@given(st.lists(st.sampled_from(["a", "b", "c", None]), max_size=8))
def test_a_fully_watched_life_gives_exactly_its_changes(places):
    """Each day, every place is looked at twice. None is a day away."""
    day = 1000
    chain = [
        stay
        for place in "abc"
        for stay in stays_from(
            place, [Mark(day * d, day * d + 1, at == place, 2) for d, at in enumerate(places)], 2
        )
    ]
    chain.sort(key=lambda stay: stay.first_seen)
    found = steps(chain, lambda a, b: a.track == b.track, lambda s: s.empty_before or -1, day / 2)
    told = [(s.old and s.old.track, s.new and s.new.track, s.after, s.before) for s in found]
    assert told == [
        (places[d - 1], places[d], day * (d - 1) + 1, day * d)
        for d in range(1, len(places))
        if places[d - 1] != places[d]
    ]


def test_a_thing_found_later_in_an_unchecked_place_has_moved():
    chain = [Stay("a", 0, 10, 5000, None), Stay("b", 90000, 90010, None, None)]
    (step,) = steps(chain, lambda a, b: False, lambda stay: -math.inf, 900)
    assert (step.kind, step.after, step.before) == ("moved", 10, 5000)
