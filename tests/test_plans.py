"""Instructions become goals and steps, or are refused with the reason."""

import json
import random

import pytest

from robomem import InputError
from robomem.perception.vocabulary import load_vocabulary
from robomem.planning.tasks import Goal, make_plan

MEANINGS = {
    "Could you please put my keys on the sideboard?": "keys: on the sideboard",
    "Move three cookies from the tray to the bowl": "3 x cookie on the tray: in the bowl",
    "Put a pair of books on the desk": "2 x book: on the desk",
    "Put a pair of scissors in the drawer": "scissors: in the drawer",
    "Put two heads of lettuce in the fridge": "2 x lettuce: in the fridge",
    "Put one of the pears on the back of the bench": "pear: on the bench",
    "Put a mug on the desk and put another one on the desk": "2 x mug: on the desk",
    "Put a mug on the desk and another on the bed": "mug: on the desk; other mug: on the bed",
    "Put a mug on the desk and a mug on the bed": "mug: on the desk; other mug: on the bed",
    "Bring me the mug on the desk": "mug on the desk: near the starting place",
    "Put the mug next to me": "mug: near the starting place",
    "Put the mug down": "mug: on the nearest top",
    "Open and close the fridge": "fridge: open, closed",
    "Turn on the lamp in the hall and the tv in the den": "lamp in the hall: on; tv in the den: on",
    "Put the pen on the desk and the mug on the bed": "pen: on the desk; mug: on the bed",
    "Put the pen and the mug on the bed": "pen: on the bed; mug: on the bed",
    "Put the mug on the desk in the sink": "mug on the desk: in the sink",
    "Put the mug on the desk in the bedroom": "mug: on the desk in the bedroom",
    "Put the mug that is on the desk on the shelf": "mug on the desk: on the shelf",
    "Put the sponge in the cupboard under the sink": "sponge: in the cupboard under the sink",
    "Move the mug to the left of the laptop": "mug: near the laptop",
    "Put the hot dog on the plate": "hot dog: on the plate",
    "Put the cutting board in the sink": "cutting board: in the sink",
    "Put a piece of paper on the desk": "paper: on the desk",
    "Serve a cold, washed pear slice on a plate": "pear: sliced, cold, clean, on the plate",
    "Put the pizza in the fridge after heating it": "pizza: hot, in the fridge",
    "After washing the mug, put it on the shelf": "mug: clean, on the shelf",
    "Put an egg that has been boiled in the bowl": "egg: hot, in the bowl",
    "Put the can in the fridge, take it out and bring it to the desk": "can: cold, on the desk",
    "Grab a knife, cut the lemon and put a slice in the cup": "lemon: sliced, in the cup",
    "Put the mug on the desk, then put it on the shelf": "mug: on the desk; mug: on the shelf",
    "Take the mug from the desk, rinse it and put it back": "mug on the desk: clean, on the desk",
    "Put the mug back": "mug: in the former place",
    "Put the remote where it usually is": "remote: in the usual place",
    "Tidy up the toys": "every toy: in the usual place",
    "Throw away the banana": "banana: in the trash can",
    "Go to the kitchen and fetch the red fruit": "red fruit: near the starting place",
    "Put the one you moved earlier on the shelf": "one you moved earlier: on the shelf",
    "Carry a bowl with a spoon in it to the sink": "spoon: in the bowl; bowl: in the sink",
    "Put a pear on a plate in the fridge": "pear: on the plate; plate: in the fridge",
    "Put the mug with a lid on the desk": "mug with a lid: on the desk",
    "Turn off all the lamps in the bedroom": "every lamp in the bedroom: off",
    "Read the book by the light of the floor lamp": "book: held; floor lamp: on",
    "Switch the lamp on while holding the vase": "vase: held; lamp: on",
    "Pick up the pen and put the mug in the sink": "mug: in the sink; pen: held",
    "Open the oven, put the cake in it and close it": "oven: open; cake: in the oven; oven: closed",
}
REFUSALS = {
    " ... ": "is empty",
    "Where is the mug?": "is a question",
    "Plase the mug on the desk": 'Did you mean "place"',
    "Eat the apple": "names no skill",
    "Put the mug in the sink and water the plants": "cannot be read",
    "Put the mug in the sink and dance": "not one place",
    "Don't put the mug in the sink": 'has "not"',
    "Put the mug in the sink if it is dirty": 'has "if"',
    "Put the mug": "does not say where",
    "Put it back": 'that "it" could mean',
    "Put zero mugs on the desk": "count of 0 cannot",
    "Put the mug on the desk tomorrow": 'has "tomorrow"',
    "Switch on the lamp at 7 pm": 'has "at 7 pm"',
    "Open the fridge in ten minutes": "another time",
    "Turn the lamp on and off": "two orders",
    "Tidy up": "does not say what",
    "Put 0 apples in the fridge": "count of 0",
    "Pick up the mug and the plate": "one gripper",
    "Put the sofa on the table": "can carry",
    "Put the bowl in the bowl": "in itself",
    "Slice the mug": "no food",
    "Bring me something to drink": "what kind of thing",
    "Give the mug to Anna": "know a person",
    "Pick up the kitchen": "is a place",
    "Switch on the desk": "has no switch",
    "Open the sofa": "has no door",
    "Switch the apple on": "cannot be opened, closed or switched",
    "Put the mug on the desk, " * 50: "over 1000 characters",
}


def plan(instruction):
    return make_plan(instruction, load_vocabulary())


@pytest.mark.parametrize(("instruction", "goals"), MEANINGS.items())
def test_an_instruction_gives_its_goals(instruction, goals):
    assert "; ".join(map(str, plan(instruction).goals)) == goals


@pytest.mark.parametrize("instruction", REFUSALS, ids=REFUSALS.values())
def test_what_is_unclear_or_impossible_is_refused(instruction):
    with pytest.raises(InputError, match=REFUSALS[instruction]):
        plan(instruction)


def test_the_steps_treat_a_thing_and_open_what_is_shut():
    steps = plan("Take an egg out of the fridge, heat it and put it in the cupboard").steps
    assert [str(step) for step in steps if step.skill not in ("find", "go")] == [
        "open the fridge",
        "pick up the egg",
        "close the fridge",
        "heat the egg in the microwave",
        "open the cupboard",
        "place the egg in the cupboard",
        "close the cupboard",
    ]


def test_any_words_give_a_refusal_or_steps_that_one_gripper_can_take():
    rng, planned = random.Random(0), 0
    sentences = [sentence.split() for sentence in MEANINGS]
    for _ in range(1500):
        words = rng.choice(sentences) + rng.choice([[], ["then", *rng.choice(sentences)]])
        for _ in range(rng.randrange(3)):
            at = rng.randrange(len(words))
            words[at : at + rng.randrange(2)] = rng.sample(rng.choice(sentences), rng.randrange(2))
        try:
            steps = plan(" ".join(words)).steps
        except InputError:
            continue
        held, planned = None, planned + 1
        for step in steps:
            if step.skill in ("pick", "place", "clean", "heat", "cool"):
                assert held == (None if step.skill == "pick" else step.object), words
                held = None if step.skill == "place" else step.object
    assert planned > 500


def test_the_command_needs_no_memory_and_leaves_no_file(robomem_cli, tmp_path):
    done = robomem_cli("plan", "Put two clean mugs on the desk", "--json")
    assert done.returncode == 0, done.stderr
    (goal,), steps, objects = json.loads(done.stdout).values()
    assert objects == {}
    assert Goal(**goal) == Goal("mug", 2, ["clean"], "on", "desk")
    assert steps.count("place the next mug on the desk") == 1
    assert not list(tmp_path.glob("*.db"))
    refused = robomem_cli("plan", "Put the sofa in the sink")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "can carry" in refused.stderr
