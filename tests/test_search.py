"""Search, against a plain reference that reads each track from the file."""

import json
import zlib

import numpy as np
import pytest
from scipy.special import expit, softmax

import robomem
from robomem.memory import index, vectors
from robomem.perception.captions import caption
from robomem.perception.vocabulary import plain
from stage import (
    BOOK,
    DESK,
    MUG,
    ROOM,
    SIDEBOARD,
    START,
    Palette,
    labelled,
    open_memory,
    show,
    tour,
)

LABELS = "mug", "cup", "clock", "alarm clock", "table", "desk", "sofa", "chair", "book", "gizmo"
TEXTS = (
    *("mug", "the Mugs", "alarm clock", "clock", "desk", "table", "furniture", "couch", "toilet"),
    *("blue mug", "old alarm clock", "desk with a drawer", "gizmo", "something to sit on"),
)


class Scatter(Palette):
    """A fixed random direction for each text."""

    sharpness = 12.0

    def embed_texts(self, texts):
        return unit([np.random.default_rng(zlib.crc32(t.encode())).normal(size=6) for t in texts])


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def reference_score(memory, track, text):
    vocabulary, config, embedder = memory.vocabulary, memory.config.search, memory.models.embedder
    views = memory.store.rows(
        "SELECT quality, baseline, vector FROM sightings JOIN embeddings ON sighting = id"
        " WHERE track = ? AND model = ?",
        *(track["id"], memory.store.setting("embedder")),
    )
    noun = vocabulary.noun(text)
    queries = embedder.embed_texts([caption(text), caption(noun or text)])
    crops = np.array([np.frombuffer(view["vector"], "<f2") for view in views], "f4")
    whole, bare = embedder.sharpness * (queries @ crops.T - [v["baseline"] for v in views])
    weights = np.square([view["quality"] for view in views])
    fit = np.average(expit(whole + config.leeway), weights=weights)
    if noun:
        votes = json.loads(track["votes"]).items()
        named = sum(share for label, share in votes if vocabulary.covers(noun, label))
        wider = sum(share for label, share in votes if vocabulary.is_wider(label, noun))
        named += wider * np.average(expit(bare + config.leeway), weights=weights)
        if vocabulary.knows(text):
            fit = named * (0.7 + 0.3 * fit)
            fit **= 0.5 if plain(text) in vocabulary[track["label"]].synonyms else 1
        else:
            gain = np.average(whole - bare, weights=weights * softmax(bare))
            fit = max(fit * (0.5 + 0.5 * named), named * expit(2 * (gain + config.detail_leeway)))
    elif vocabulary.covers(text, track["label"]):
        fit = max(fit, track["confidence"])
    return fit * (1 - 0.25 / len(views))


def assert_as_reference(memory, text, at):
    sql = "SELECT * FROM tracks JOIN stays ON track = id WHERE shown AND first_seen <= ?"
    placed = {t["object"]: t for t in memory.store.rows(f"{sql} ORDER BY first_seen", at or 1e11)}
    scores = {thing: reference_score(memory, track, text) for thing, track in placed.items()}
    expected = {t: score for t, score in scores.items() if score >= memory.config.search.min_score}
    matches = memory.find(text, at)
    # Scores have three decimals.
    assert {match.id: match.score for match in matches} == pytest.approx(expected, abs=5.1e-4)
    assert matches == sorted(matches, key=lambda match: (-match.score, match.id))
    assert memory.find(text, at, limit=2) == matches[:2]
    for match in matches[:2]:
        assert vars(match) == vars(memory.get(match.id, at)) | {"score": match.score}
    return len(matches)


class Scribbler:
    """Makes, revises, merges, hides and deletes tracks at random, straight in the file."""

    def __init__(self, store, rng):
        self.store, self.rng, self.made = store, rng, 0
        store.set("embedder", "test_search:Scatter")
        store.rows("PRAGMA foreign_keys = OFF")  # these sightings have no keyframes

    def step(self):
        store, rng = self.store, self.rng
        with store.transaction():
            ingest = store.next_ingest()
            for action in rng.choice(7, rng.integers(1, 9)):
                ids = [row[0] for row in store.rows("SELECT id FROM tracks WHERE votes != '{}'")]
                a, b = rng.choice(ids, 2, replace=False).tolist() if len(ids) > 5 else (None, None)
                if action < 3 or a is None:
                    a = self._make(b if action == 0 else None)
                elif action == 3:
                    self._sight(a)
                elif action == 4:
                    store.rows("UPDATE tracks SET shown = NOT shown WHERE id = ?", a)
                elif action == 5:
                    store.rows("UPDATE sightings SET track = ? WHERE track = ?", a, b)
                    store.update("tracks", b, {"shown": False, "votes": "{}", "revised": ingest})
                else:
                    store.rows("DELETE FROM tracks WHERE id = ?", a)
                store.update("tracks", a, {"revised": ingest})

    def _make(self, leader):
        store, self.made = self.store, self.made + 1
        track, time = f"{self.rng.integers(16**8):08x}", START + self.made
        thing = store.value("SELECT object FROM tracks WHERE id = ?", leader) or track
        place = json.dumps([self.made, 0, 0])
        store.insert("tracks", id=track, object=thing, shown=True, position=place, size=place)
        store.insert("stays", track=track, first_seen=time, last_seen=time)
        for _ in range(self.rng.integers(1, 4)):
            self._sight(track)
        return track

    def _sight(self, track):
        store, rng = self.store, self.rng
        labels = rng.choice(LABELS, rng.integers(1, 5), replace=False).tolist()
        votes = dict(zip(labels, rng.dirichlet(np.ones(len(labels))).tolist(), strict=True))
        label, shares = max(votes, key=votes.get), json.dumps(votes)
        store.update("tracks", track, {"label": label, "confidence": votes[label], "votes": shares})
        unread = dict.fromkeys(
            ("ingest", "keyframe", "time", "box", "detector_score", "color", "contrast", "points"),
            0,
        )
        sighting = store.insert(
            "sightings", track=track, quality=rng.uniform(0.1, 1), labels=shares, **unread
        )
        for model in ("test_search:Scatter", "another"):
            view = {"baseline": rng.uniform(0.2, 0.9), "vector": unit(rng.normal(size=6))}
            view["vector"] = view["vector"].astype("<f2").tobytes()
            store.insert("embeddings", sighting=sighting, model=model, **view)


@pytest.mark.parametrize("seed", range(3))
def test_search_follows_another_connections_writes(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(index, "_BLOCK", 8)
    rng, path = np.random.default_rng(seed), tmp_path / "home.db"
    settings = {"models.embedder": "test_search:Scatter"}
    with open_memory(path, **settings) as reader, open_memory(path, **settings) as writer:
        scribbler, found = Scribbler(writer.store, rng), 0
        for _ in range(40):
            for _ in range(rng.integers(1, 3)):
                scribbler.step()
            for text in rng.choice(TEXTS, 2).tolist():
                at = START + rng.uniform(0, scribbler.made) if rng.random() < 0.5 else None
                found += assert_as_reference(reader, text, at)
        assert found > 100
        with open_memory(path, **settings) as fresh:
            for text in TEXTS:
                assert_as_reference(fresh, text, None)


def test_search_follows_frames_and_reads_only_what_they_revised(memory):
    assert memory.find("mug") == []
    show(memory, tour([DESK, SIDEBOARD, MUG]))
    assert memory.find("book") == []
    show(memory, tour([DESK, SIDEBOARD, BOOK, MUG.at(-1.4, 0.2, 0.6)], 1000))
    for text in ("book", "mug", "table"):
        assert assert_as_reference(memory, text, None) == 1
    assert memory.find("mug")[0].position[0] < 0 < memory.find("mug", START + 9)[0].position[0]
    assert memory.find("book", START + 9) == []

    statements = []
    memory.store._db.set_trace_callback(statements.append)
    memory.find("mug")
    assert statements and not any("embeddings" in sql for sql in statements)


@pytest.fixture
def home(memory):
    show(memory, tour([*ROOM, MUG.at(-1.4, 0.2, 0.6)]))
    memory.find("mug")  # the index is loaded before any correction
    return memory


def correct(memory, thing, **columns):
    memory.store.update("tracks", thing.id, columns)


def ids(memory, text):
    return [match.id for match in memory.find(text)]


def test_a_name_is_found_first_however_it_is_typed(home):
    first, second = home.find("mug")
    (book,), (desk,) = labelled(home, "book"), labelled(home, "desk")
    correct(home, second, name="Dad's mug")
    correct(home, book, name="Zorblax R2-D2")
    correct(home, desk, name="mug shelf")
    for text in ("Dad's mug", "dads mug", " DAD\u2019S  MUG!", "my dad's mug"):
        assert ids(home, text)[0] == second.id
    for text in ("zorblax r2d2", "Zorblax R2 D2", "zorblax"):
        assert ids(home, text) == [book.id]
    assert ids(home, "mug") == [first.id, second.id]
    assert ids(home, "book") == [book.id]
    correct(home, book, name=None)
    assert ids(home, "zorblax") == []


@pytest.mark.parametrize("name", ["\N{TEACUP WITHOUT HANDLE}", "???", "Straße", "'; DROP TABLE x"])
def test_any_text_can_be_a_name(home, name):
    (book,) = labelled(home, "book")
    correct(home, book, name=name)
    assert ids(home, name.upper()) == [book.id]
    assert ids(home, "!!!") == []


def test_a_given_label_replaces_the_old_one(home):
    first, second = home.find("mug")
    (book,), (desk,) = labelled(home, "book"), labelled(home, "desk")
    correct(home, first, given_label="Pen-holder")
    correct(home, book, given_label="mug")
    correct(home, desk, given_label="table")
    assert ids(home, "pen holder") == [first.id]
    assert ids(home, "mug") == [book.id, second.id]
    assert ids(home, "book") == ids(home, "desk") == []
    correct(home, desk, given_label="armchair")
    assert ids(home, "seat") == [desk.id]


def test_embeddings_of_another_model_are_read_anew(tmp_path):
    with open_memory(tmp_path / "m.db") as memory:
        show(memory, tour(ROOM))
        before = [match.id for match in memory.find("mug")]
        memory.edit.embed("test_search:Wider")
        assert [match.id for match in memory.find("mug")] == before != []


class Wider(Palette):
    def embed_images(self, images):
        return np.pad(super().embed_images(images), ((0, 0), (3, 0)))

    def embed_texts(self, texts):
        return np.pad(super().embed_texts(texts), ((0, 0), (3, 0)))


def test_a_limit_below_one_is_refused(memory):
    with pytest.raises(robomem.InputError, match="limit"):
        memory.find("mug", limit=0)


@pytest.mark.parametrize("length", [1, 6, 768])
def test_a_sketch_never_understates_a_product_and_stays_close(length):
    rng = np.random.default_rng(length)
    spread = np.exp(rng.normal(size=length))  # some components are huge, as SigLIP's are
    stored = unit(spread * rng.normal(0.5, 1, (300, length))).astype("<f2")
    queries = unit(spread[::-1] * rng.normal(size=(20, length))).astype("f4")
    sketch = vectors.Sketch(stored)
    for query in queries:
        excess = sketch.at_most(query) - stored.astype(float) @ query
        assert excess.min() >= 0 and excess.max() < 0.06


def test_every_half_precision_number_is_widened_exactly():
    halves = np.arange(2**16, dtype="<u2").view("<f2")
    halves = halves[np.isfinite(halves)]
    assert (vectors.products(halves[:, None], np.ones((1, 1), "f4"))[0] == halves).all()
