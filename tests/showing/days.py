"""Three days on the stage: the mug moves on the second, and the book goes on the third."""

from stage import BOOK, DESK, MUG, ROOM, SIDEBOARD, labelled, open_memory, show, tour

DAY = 86400
MOVED = MUG.at(-1.4, 0.1, 0.6)
HOSTILE = "<img src=x onerror=\"document.title='run'\"></script><!-- $data & ]]>"
STAGE = ("--set", "models.embedder=stage:Palette", "--set", "models.detector=null")


def live(path, **settings):
    """The book gets a name that a careless page would run."""
    with open_memory(path, **settings) as memory:
        for day, blocks in enumerate(
            (ROOM, (DESK, SIDEBOARD, BOOK, MOVED), (DESK, SIDEBOARD, MOVED))
        ):
            show(memory, tour(blocks, day * DAY)).finish()
        memory.edit.name(labelled(memory, "book")[0].id, HOSTILE)
    return path
