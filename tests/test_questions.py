"""Answers from the memory alone."""

import numpy as np
import pytest

import robomem
from robomem.perception.vocabulary import load_vocabulary
from stage import BOOK, DESK, MUG, ROOM, SIDEBOARD, Block, glance, labelled, open_memory, show, tour

HOUR, DAY = 3600, 86400


@pytest.mark.parametrize(
    ("phrase", "label", "covered"),
    [
        ("couches", "sofa", True),
        ("the tables", "desk", True),
        ("boxes", "box of tea", True),
        ("knives", "knife", True),
        ("Fruit", "banana", True),
        ("table", "table lamp", False),
        ("desk", "table", False),
    ],
)
def test_words_cover_labels(phrase, label, covered):
    assert load_vocabulary().covers(phrase, label) == covered


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    """Two mugs and a book at nine; at ten the book is gone."""
    twin = MUG.at(-1.4, 0.1, 0.6)
    with open_memory(tmp_path_factory.mktemp("questions") / "m.db") as memory:
        show(memory, tour((*ROOM, twin)))
        yield show(memory, tour((DESK, SIDEBOARD, MUG, twin), 3600))


@pytest.mark.parametrize(
    ("question", "value", "labels"),
    [
        ("Where is the mug on the sideboard?", "on the sideboard", ["mug"]),
        ("Where is the book?", None, ["book"]),
        ("Where is the guitar?", None, []),
        ("How many cups are there?", 2, ["mug", "mug"]),
        ("How many mugs are on the desk?", 1, ["mug"]),
        ("How many books are there?", 0, []),
        ("Is there a desk?", True, ["desk"]),
        ("Is there a book?", False, ["book"]),
        ("Is there a guitar?", False, []),
        ("Is there anything on the sideboard?", True, ["mug"]),
        ("What is on the desk?", "mug", ["mug"]),
        ("What is on the floor?", "desk, sideboard", ["desk", "sideboard"]),
        ("What is on the mug?", "nothing", []),
        ("What is on the piano?", None, []),
        ("Why is the sky blue?", None, []),
    ],
)
def test_answers(agent, question, value, labels):
    answer = agent.ask(question)
    assert (answer.value, type(answer.value)) == (value, type(value))
    assert [thing.label for thing in answer.objects] == labels
    assert bool(answer.evidence) == bool(labels)
    assert answer.answer.startswith("I don't know") == (value is None)


def test_a_question_can_be_asked_of_the_past(agent):
    answer = agent.ask("Where is the book?", now="2026-03-02T09:30")
    assert answer.value == "on the desk"
    assert answer.objects[0].position == pytest.approx(BOOK.centre, abs=0.03)


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    """At nine from Monday to Friday. The mug is on the sideboard on Wednesday alone, the book goes
    on Thursday, and a box comes on Friday. On Tuesday evening the mug is on the sideboard too."""
    away, box = MUG.at(-1.4, 0.1, 0.6), Block("cardboard box", (1.4, 0, 0.7), (0.15, 0.15, 0.15))
    visits = {
        0: (MUG, BOOK),
        DAY: (MUG, BOOK),
        DAY + 11 * HOUR: (away, BOOK),
        2 * DAY: (away, BOOK),
        3 * DAY: (MUG,),
        4 * DAY: (MUG, box),
    }
    path = tmp_path_factory.mktemp("week") / "m.db"
    with open_memory(path, **{"questions.use_vlm": False}) as memory:
        for time, things in visits.items():
            show(memory, tour((DESK, SIDEBOARD, *things), time))
        yield memory


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("Where was the mug on Wednesday?", "on the sideboard"),
        ("Where did I leave my mug yesterday morning?", "on the desk"),
        ("Where was the mug on Tuesday evening?", "on the sideboard"),
        ("Where was the book two days ago?", "on the desk"),
        ("Where was the book yesterday?", None),
        ("Where was the mug last week?", None),
        ("Where has the mug been this week?", "on the desk, on the sideboard"),
        ("Where do I usually keep the mug?", "on the desk"),
        ("Where is the mug usually in the evening?", "on the sideboard"),
        ("Where will the mug be tomorrow morning?", "on the desk"),
        ("Will the mug be on the sideboard on Monday morning?", False),
        ("How many things will be on the desk tomorrow?", None),
        ("How many things were on the desk on Monday?", 2),
        ("What was on the sideboard on Wednesday?", "mug"),
        ("Was there a book on the desk on Tuesday?", True),
        ("Was there a box on Thursday?", False),
        ("What is next to the mug?", "cardboard box"),
        ("What is under the mug?", "desk"),
        ("What is the green object on the desk?", "cardboard box"),
        ("What colour is the mug?", "blue"),
        ("What color was the book?", "red"),
        ("When did you last see the book?", "2026-03-04T09:00:02+00:00"),
        ("When did you first see the box?", "2026-03-06T09:00:00+00:00"),
        ("When did the book disappear?", "2026-03-05T09:00:00+00:00"),
        ("When was the mug last on the sideboard?", "2026-03-04T09:00:05+00:00"),
        ("When did the desk move?", None),
        ("How long has the mug been on the desk?", DAY + 5),
        ("How long has the book been missing?", DAY + 5),
        ("How many times has the mug moved?", 2),
        ("Has the mug moved since yesterday?", False),
        ("Has the mug moved since Wednesday?", True),
        ("Did the book move between Monday and Wednesday?", False),
        ("Has the mug remained on the desk since Thursday?", True),
        ("Has the mug stayed on the desk since Monday?", False),
        ("Is the book missing?", True),
        ("Is the mug missing?", False),
        ("What is missing?", "book"),
        ("What has changed?", "cardboard box"),
        ("What changed on the sideboard on Thursday?", "mug"),
        ("What moved on Monday?", "nothing"),
        ("What changed last Sunday?", None),
        ("Where was the mug on the 31st of February?", None),
        ("Was the mug ever on the sideboard?", True),
        ("Has the book been on the sideboard?", False),
        ("Where has the mug been?", "on the desk, on the sideboard"),
        ("Where did you last see the book?", "on the desk"),
        ("When did the mug first move?", "2026-03-03T20:00:00+00:00"),
        ("When was the last time you saw the book?", "2026-03-04T09:00:02+00:00"),
        ("Was the book missing on Friday?", True),
        ("Did the mug move before Thursday?", True),
        ("Has the mug moved from the sideboard since Wednesday?", True),
        ("Has the mug moved to the sideboard since Wednesday?", False),
        ("How long was the mug on the sideboard?", 13 * HOUR + 2),
        ("Are there two mugs?", False),
        ("Is the mug red?", False),
        ("Is the mug always on the desk?", False),
        ("Has the mug been on the desk since Monday?", False),
        ("Has the mug been on the desk since Thursday?", True),
        ("Has the mug ever been on the sideboard since Monday?", True),
        ("Has the mug been on the desk all week?", False),
        ("Was the mug on the desk on Monday and Thursday?", True),
        ("Was the mug on the desk on both Monday and Wednesday?", False),
        ("Was the mug on the sideboard on Monday or Thursday?", False),
        ("Was the mug on the sideboard on Monday or Wednesday?", True),
        ("Is the mug where it was on Monday?", True),
        ("Is the mug in the same place as on Wednesday?", False),
        ("Was the mug in the same place on Monday and Thursday?", True),
        ("Is the book where it was on Monday?", False),
        ("Is the mug where it usually is?", True),
        ("Where was the book originally?", "on the desk"),
        ("Where did the mug come from?", "on the sideboard"),
        ("Where did the desk move from?", None),
        ("Where was the mug at 8 pm on Tues?", "on the sideboard"),
        ("Where was the mug at nine on the 4th?", "on the sideboard"),
        ("Where was the mug three nights ago?", "on the sideboard"),
        ("Where was the mug a fortnight ago?", None),
        ("Is the mug likely to be on the sideboard on Wednesday?", False),
        ("Is the mug on the sideboard or the desk?", "on the desk"),
        ("What's usually on the desk?", "book, mug"),
        ("How many things are usually on the sideboard?", 0),
        ("What's missing from the desk?", "book"),
        ("What's missing from the sideboard?", "nothing"),
        ("Anything missing?", True),
        ("How many things are missing?", 1),
        ("Did someone take my book?", True),
        ("What's in the mug?", None),
        ("What is in the sideboard?", None),
        ("What can I use to dry my hands?", None),
    ],
)
def test_questions_over_days(week, question, value):
    answer = robomem.Agent(week).ask(question)
    assert (answer.value, type(answer.value)) == (value, type(value)), answer.answer
    assert answer.answer.startswith("I don't know") == (value is None)
    assert 0 < answer.confidence <= 1 if value is not None else answer.confidence == 0


def test_objects_and_evidence_are_those_of_the_time_asked_about(week):
    answer = robomem.Agent(week).ask("Where was the mug on Wednesday?")
    assert answer.objects[0].on.label == "sideboard"
    assert max(item.time for item in answer.evidence).day <= 4


def test_nothing_after_now_is_used(week):
    def ask(question):
        return robomem.Agent(week).ask(question, now="2026-03-04T12:00").value

    assert ask("Where was the mug yesterday morning?") == "on the desk"
    assert ask("When did the book disappear?") is None
    assert ask("How many times has the mug moved?") == 1


def test_an_unwatched_time_and_an_old_sighting_lower_the_confidence(week):
    ask = robomem.Agent(week).ask
    watched, between, torn = (
        ask(f"Where was the mug on {time}?")
        for time in ("Monday morning", "Monday evening", "Wednesday evening")
    )
    assert watched.confidence > between.confidence > torn.confidence > 0
    assert between.answer.startswith("I was not looking then")
    fresh, stale = (ask("Where is the mug?", now) for now in (None, "2026-03-09"))
    assert stale.confidence < 0.9 * fresh.confidence


def test_it_is_what_the_last_answer_was_about(week):
    with open_memory(week.path) as memory:
        ask = robomem.Agent(memory).ask
        assert ask("Where is it?").value is None
        ask("Where is the mug?")
        assert ask("Where was it on Wednesday?").value == "on the sideboard"
        assert ask("What colour is it?").value == "blue"
        ask("Where is the guitar?")
        assert ask("Where was it on Monday?").value is None


def test_a_question_leans_on_the_one_before(week):
    talk = {
        "Where was the mug on Wednesday?": "on the sideboard",
        "And the book?": "on the desk",
        "What about yesterday?": None,
        "Where was the mug on Tuesday morning?": "on the desk",
        "And in the evening?": "on the sideboard",
        "Where was the book then?": "on the desk",
        "Where was my mug on Wednesday?": "on the sideboard",
        "Is it still there?": False,
        "Was it there on Monday too?": False,
        "Was it there on Tuesday evening?": True,
        "Where was it before that?": "on the sideboard",
        "What was on the desk on Wednesday?": "book",
        "And on the sideboard?": "mug",
        "And the desk?": "book",
    }
    with open_memory(week.path) as memory:
        ask = robomem.Agent(memory).ask
        assert {question: ask(question).value for question in talk} == talk


def test_todays_weekday_is_last_weeks_if_there_was_no_visit_today(week):
    answer = robomem.Agent(week).ask("Where was the mug on Wednesday?", now="2026-03-11T12:00")
    assert answer.value == "on the sideboard"


class Scripted:
    """A VLM that says what it is told to, in turn."""

    def __init__(self, *words):
        self.words, self.shown = list(words), []

    def score(self, question, answers, images=()):
        word = self.reply(question, images)
        return np.array([-0.1 if answer == word else -3 for answer in answers])

    def reply(self, question, images=()):
        self.shown += images
        return self.words.pop(0)


@pytest.mark.parametrize(
    ("question", "words", "value"),
    [
        ("Is the mug clean?", ["Yes"], True),
        ("Is the mug clean?", ["No", "Yes", "No"], False),
        ("Is the mug full or empty?", ["Empty", "Empty"], "empty"),
        ("Is the mug open?", ["No", "No"], False),
        ("What is the mug made of?", ["China."], "china"),
        ("What is the guitar made of?", [], None),
    ],
)
def test_the_vlm_sees_pictures_until_another_is_not_worth_it(memory, question, words, value):
    agent = robomem.Agent(memory, vlm=(vlm := Scripted(*words)), up="+z")
    for frame in glance(ROOM, 0):
        agent.observe(frame, attention="close")
    answer = agent.ask(question)
    assert (answer.value, answer.images, vlm.words) == (value, len(words), [])
    assert len(answer.evidence) == len(words)
    assert all((np.abs(p.astype(int) - (20, 60, 230)).sum(-1) < 40).any() for p in vlm.shown)


class Leaning:
    """A VLM that favours one answer by so many nats, when the question holds a word."""

    def __init__(self, word, answer, lead):
        self.word, self.answer, self.lead = word, answer, lead

    def score(self, question, answers, images=()):
        return np.array([self.lead * (self.word in question and a == self.answer) for a in answers])


@pytest.mark.parametrize(
    ("remark", "leaning", "value"),
    [
        ("mug location?", ("location", "Place", 3), "on the desk"),
        ("mug location on Wednesday?", ("location", "Place", 3), "on the sideboard"),
        ("mug tally?", ("tally", "Number", 3), 1),
        ("mug location?", ("location", "Place", 0.5), None),
        ("mug price?", ("price", "Other", 3), None),
        ("guitar location?", ("location", "Place", 3), None),
        ("who bought the mug?", ("bought", "Place", 3), None),
    ],
)
def test_the_vlm_fills_in_what_a_remark_asks_if_it_is_sure(week, remark, leaning, value):
    with open_memory(week.path) as memory:
        assert robomem.Agent(memory, vlm=Leaning(*leaning)).ask(remark).value == value


def test_of_two_alike_the_one_seen_later_is_meant(memory):
    show(memory, tour(ROOM))
    show(memory, glance((*ROOM, MUG.at(-1.4, 0.1, 0.6)), 2 * DAY, yaw=180))
    assert robomem.Agent(memory).ask("Where is the mug?").value == "on the sideboard"


def test_without_a_vlm_a_visual_question_is_not_known(week):
    with open_memory(week.path, **{"questions.use_vlm": False}) as memory:
        assert robomem.Agent(memory).ask("Is the mug clean?").value is None
        assert "vlm" not in vars(memory.models)


def test_what_is_on_a_thing_is_told_though_it_nearly_got_the_name(memory):
    agent = show(memory, tour(ROOM))
    (desk,) = labelled(memory, "desk")
    votes = {"label": "table", "votes": '{"table": 0.8, "dining table": 0.1, "piano": 0.1}'}
    memory.store.update("tracks", desk.id, votes)
    assert agent.ask("Is the mug on the dining table?").value is True
    assert agent.ask("Is the mug on the piano?").value is None
    assert agent.ask("Where is the dining table?").objects[0].id == desk.id
    assert agent.ask("Is there a piano?").value is False


def test_a_visual_question_may_place_its_thing(memory):
    show(memory, tour(ROOM))
    answer = robomem.Agent(memory, vlm=Scripted("No", "No")).ask(
        "Is the mug on the desk made of tin?"
    )
    assert (answer.value, answer.objects[0].label) == (False, "mug")
