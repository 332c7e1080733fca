"""Sentences into queries, and words into times."""

import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import robomem
from robomem.planning.language import parse
from robomem.planning.language.spans import resolve
from stage import ROOM, open_memory, show, tour

NOW = datetime(2026, 3, 5, 14, 0, tzinfo=ZoneInfo("Europe/Berlin"))  # a Thursday


def reading(question):
    if (query := parse(question)) is None or query.kind == "visual":
        return query and "visual"
    extras = query.time, "usually" * query.usually, query.event, "either" * query.either, query.of
    return " | ".join(filter(None, (query.kind, str(query.thing), *extras)))


@pytest.mark.parametrize(
    ("question", "query"),
    [
        ("where's my backpack", "where | backpack"),
        ("Where did you last see the remote?", "where | remote"),
        ("Can you tell me where the sofa is, please?", "where | sofa"),
        ("Could you find the basket of fruit", "where | basket of fruit"),
        ("I can't find my glasses. Where should I look?", "where | glasses"),
        ("Where is the lunch box?", "where | lunch box"),
        ("Where were the keys after lunch on Monday?", "where | keys | after lunch on monday"),
        ("Where do we keep the scissors?", "where | scissors | usually"),
        ("Where will the laptop be at 9 pm?", "where | laptop | coming at 9 pm"),
        ("Which room is the bin in?", "room | bin"),
        ("How many chairs are there in the room?", "count | chairs"),
        ("how many cups do you see on the table", "count | cups on the table"),
        ("Do you know if there is a guitar?", "exists | guitar"),
        ("Have you seen my wallet anywhere?", "exists | wallet"),
        ("Is the mug still on the desk?", "exists | mug on the desk"),
        ("Is the pear on the kitchen table?", "exists | pear on the kitchen table"),
        ("Is the cloth on the table dirty?", "visual"),
        ("Where is the tin with a cat on it?", "where | tin with a cat"),
        ("What colour is the bag that I left on the bed?", "color | bag on the bed"),
        ("Yesterday evening, where did the children leave it?", "where | it | yesterday evening"),
        ("When was the parcel delivered?", "when | parcel | appeared"),
        ("Is there a bag under the table?", "exists | bag under the table"),
        ("Which objects are sitting on the coffee table now?", "which | thing on the coffee table"),
        ("What's between the bed and the door?", "which | thing between the bed and the door"),
        ("Check whether the fridge is shut", "state | fridge | closed"),
        ("Did I leave the TV on last night?", "state | tv | last night | on"),
        ("Is the lamp by the sofa on or off?", "state | lamp near the sofa | on | either"),
        ("Are all the cupboards closed?", "state | cupboards | closed | all"),
        ("What colour is it?", "color | it"),
        ("When was the wardrobe last opened?", "when | wardrobe | open"),
        ("How long has the lamp been on?", "duration | lamp | on"),
        ("Did anyone move my laptop today?", "happened | laptop | today | moved"),
        ("Has anything changed in the kitchen?", "happened | thing in the kitchen"),
        ("What's new since Tuesday?", "changes | thing | since tuesday | appeared"),
        ("Was the TV on Saturday night?", "state | tv | on saturday night | on"),
        ("Did I forget to turn off the TV?", "state | tv | on"),
        ("Where on earth is my mug?", "where | mug"),
        ("Help, my keys have disappeared!", "where | keys"),
        ("I'm looking for the stapler, any ideas?", "where | stapler"),
        ("Where's the mug gonna be at 6?", "where | mug | coming at 6 o'clock"),
        ("Where was the mug around half past eight?", "where | mug | around 8:30"),
        ("Where do you think my keys will be later?", "where | keys | coming in 3 hours"),
        ("What is on the 3rd shelf?", "which | thing on the 3rd shelf"),
        ("Since when has the mug been on the desk?", "duration | mug on the desk"),
        ("Which days was the mug on the desk?", None),
        ("Are there more things on the desk than yesterday?", None),
        ("What moves around the most?", None),
        ("What time is it?", None),
        ("What is to the left of the sink?", "visual"),
        ("Is the trash can full?", "visual"),
        ("Where should I put my coat?", None),
        ("Where is the mug that Ann gave me?", None),
        ("Why is the sky blue?", None),
        ("", None),
    ],
)
def test_a_question_is_read_or_declined(question, query):
    assert reading(question) == query


@pytest.mark.parametrize(
    ("words", "span"),
    [
        ("yesterday morning", "04 05:00 to 04 12:00"),
        ("last night", "04 19:00 to 05 05:00"),
        ("at 11 pm last night", "04 22:40 to 04 23:20"),
        ("on tuesday", "03 00:00 to 04 00:00"),
        ("coming on tuesday", "10 00:00 to 11 00:00"),
        ("last thursday", "26 00:00 to 27 00:00"),
        ("two days ago", "03 00:00 to 04 00:00"),
        ("the day before yesterday", "03 00:00 to 04 00:00"),
        ("a few days ago", "01 00:00 to 04 00:00"),
        ("an hour ago", "05 12:40 to 05 13:20"),
        ("at 6 pm", "04 17:40 to 04 18:20"),
        ("yesterday at 3 o'clock", "04 14:40 to 04 15:20"),
        ("yesterday at 03:00", "04 02:40 to 04 03:20"),
        ("on the 27th", "27 00:00 to 28 00:00"),
        ("on the 32nd", None),
        ("coming on thursday morning", "12 05:00 to 12 12:00"),
        ("this evening", "05 17:00 to 06 00:00"),
        ("after breakfast on 2026-03-02", "02 08:00 to 02 13:00"),
        ("on march 2nd", "02 00:00 to 03 00:00"),
        ("since monday", "02 00:00 to 05 14:00"),
        ("between monday and wednesday", "02 00:00 to 05 00:00"),
        ("in the last 3 hours", "05 11:00 to 05 14:00"),
        ("last weekend", "28 00:00 to 02 00:00"),
        ("at 25:70", None),
        ("whenever", None),
    ],
)
def test_times_as_people_say_them(words, span):
    found = resolve(words, NOW)
    assert (found and f"{found.since:%d %H:%M} to {found.until:%d %H:%M}") == span


def test_hours_are_those_that_pass_when_the_clocks_change():
    now = datetime(2026, 3, 29, 4, tzinfo=ZoneInfo("Europe/Berlin"))
    ago, last = resolve("3 hours ago", now), resolve("in the last 3 hours", now)
    assert (ago.since.timestamp() + ago.until.timestamp()) / 2 == now.timestamp() - 3 * 3600
    assert last.since.timestamp() == now.timestamp() - 3 * 3600


def test_a_date_to_come_may_be_in_the_next_year():
    now = datetime(2026, 12, 30, 12, tzinfo=ZoneInfo("UTC"))
    assert resolve("on january 5", now).since.year == 2026
    assert resolve("coming on january 5", now).since.year == 2027


WORDS = st.sampled_from(
    [
        *("where", "is", "was", "the", "how many", "how long", "on", "in", "what", "there", "mug"),
        *("desk", "?", "'s", "it", "has", "moved", "been", "between", "and", "since", "will"),
        *("yesterday", "9999 weeks ago", "at 7", "pm", "night", "open", "usually", "when", "did"),
    ]
)


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    path = tmp_path_factory.mktemp("language") / "m.db"
    with open_memory(path, **{"questions.use_vlm": False}) as memory:
        show(memory, tour(ROOM))
        yield robomem.Agent(memory)


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(question=st.lists(WORDS | st.text(max_size=4), max_size=8).map(" ".join))
def test_any_text_gets_an_answer_or_a_reason(agent, question):
    answer = agent.ask(question)
    assert answer.answer.startswith("I don't know") == (answer.value is None)


def test_every_public_question_gets_an_answer_or_a_reason(agent, shared_data):
    for file in ("la_eqa/eqa-questions.json", "openeqa/open-eqa-v0.json"):
        for entry in json.loads((shared_data / file).read_text(encoding="utf-8")):
            answer = agent.ask(entry["question"])
            assert answer.answer.startswith("I don't know") == (answer.value is None), entry
