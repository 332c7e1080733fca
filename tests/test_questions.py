import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import robomem
from robomem.perception.vocabulary import load_vocabulary
from robomem.planning.language import Query, parse
from stage import BOOK, DESK, MUG, ROOM, SIDEBOARD, open_memory, show, tour


@pytest.mark.parametrize(
    ("question", "query"),
    [
        ("Where is the blue mug?", Query("where", "blue mug")),
        ("where's my backpack", Query("where", "backpack")),
        ("Where did I leave my keys?", Query("where", "keys")),
        ("Where did you last see the remote?", Query("where", "remote")),
        ("Can you tell me where the sofa is, please?", Query("where", "sofa")),
        ("Could you find the basket of fruit", Query("where", "basket of fruit")),
        ("How many chairs are there in the room?", Query("count", "chairs")),
        ("how many cups do you see on the table", Query("count", "cups", "table")),
        ("How many books are on top of the desk?", Query("count", "books", "desk")),
        ("Is there a sink here?", Query("exists", "sink")),
        ("Are there any plants?", Query("exists", "plants")),
        ("Do you know if there is a guitar?", Query("exists", "guitar")),
        ("Have you seen my wallet anywhere?", Query("exists", "wallet")),
        ("Is the mug still on the desk?", Query("exists", "mug", "desk")),
        ("What's on the sofa?", Query("contents", None, "sofa")),
        (
            "Which objects are sitting on the coffee table right now?",
            Query("contents", None, "coffee table"),
        ),
        ("Where was the mug yesterday?", None),
        ("Where is the mug usually?", None),
        ("How many chairs are in front of the sofa?", None),
        ("Is there a bag under the table?", None),
        ("Is the lamp on?", None),
        ("Where is it?", None),
        ("What colour is the sofa?", None),
        ("", None),
    ],
)
def test_a_question_is_read_or_declined(question, query):
    assert parse(question) == query


WORDS = st.sampled_from(["where", "is", "the", "how many", "on", "what", "there", "mug", "?", "'s"])


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(WORDS | st.text(max_size=4), max_size=8).map(" ".join))
def test_a_query_always_names_something(question):
    query = parse(question)
    assert query is None or (query.thing or query.on).strip()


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


def test_a_robot_that_cannot_look_is_refused_before_it_moves(memory):
    class Tripod(robomem.Robot):
        name, up, capabilities = "tripod", (0, 0, 1), frozenset()

    with pytest.raises(robomem.RobotError, match="does not take Navigate or LookAt"):
        robomem.Agent(memory, Tripod()).ask("Where is the mug?")
