"""The display names of things, and how words for them relate."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal, TypeAlias

import yaml
from pydantic import Field, TypeAdapter, ValidationError, model_validator

from robomem.errors import InputError
from robomem.resources import ASSETS
from robomem.settings import Settings

Role: TypeAlias = Literal["thing", "furniture", "fixture", "background", "unclear", "person"]
Device: TypeAlias = Literal["container", "door", "lamp", "screen"]
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # libyaml's is several times as fast
STATES: dict[Device, str] = {"container": "open", "door": "open", "lamp": "on", "screen": "on"}


@dataclass(frozen=True)
class Entry:
    name: str
    role: Role
    size: tuple[float, float]
    """The usual least and most metres of its longest side."""
    synonyms: frozenset[str]
    """Its names, as `plain` gives them."""
    kinds: frozenset[str]
    """Wider words that cover it, as `plain` gives them."""
    device: Device | None = None
    """How it shows a state, if it has one. `STATES` names that state."""

    @property
    def words(self) -> frozenset[str]:
        """All that cover it."""
        return self.synonyms | self.kinds


class Vocabulary:
    """Entries in a fixed order. A label from elsewhere counts as a thing of any size."""

    def __init__(self, entries: list[Entry]) -> None:
        self.entries = entries
        self._by_synonym = {word: entry for entry in entries for word in entry.synonyms}
        self._by_name = {entry.name: entry for entry in entries}
        self._words = {word for entry in entries for word in entry.words}

    def __getitem__(self, label: str) -> Entry:
        known = self._by_name.get(label) or self._by_synonym.get(plain(label))
        return known or _unlisted(label)

    def noun(self, phrase: str) -> str | None:
        """The known name that a phrase is about: "mug" in "blue mug with a lid"."""
        words = re.split(r"\b(?:with|full of|in|on|by|near|from|for)\b", phrase.lower())[0].split()
        endings = (" ".join(words[i:]) for i in range(len(words)))
        return next(filter(self.knows, (phrase, *endings)), None)

    def knows(self, phrase: str) -> bool:
        """Whether `phrase` is a name, a synonym or a kind."""
        return plain(phrase) in self._words

    def covers(self, phrase: str, label: str) -> bool:
        """Whether a thing with this label is a `phrase`: a "desk" is a "table"."""
        entry, word = self[label], plain(phrase)
        return word in entry.synonyms or word in entry.kinds

    def agreement(self, a: Mapping[str, float], b: Mapping[str, float]) -> float:
        """The chance that labels drawn from two sets of votes are alike."""
        likely = [[vote for vote in votes.items() if vote[1] > 0.03] for votes in (a, b)]
        return sum(p * q for x, p in likely[0] for y, q in likely[1] if self.alike(x, y))

    def is_wider(self, label: str, phrase: str) -> bool:
        """Whether a label says less than a phrase: "table" beside "desk"."""
        return self.covers(label, phrase) and not self.covers(phrase, label)

    def alike(self, a: str, b: str) -> bool:
        """Whether two labels could well be given to one thing."""
        return self.covers(a, b) or self.covers(b, a) or _head(a) == _head(b)


@lru_cache(maxsize=4096)
def plain(phrase: str) -> str:
    """Lower case, without a leading article, and with each word in the singular."""
    words = re.findall(r"\w+", phrase.lower())
    if len(words) > 1 and words[0] in ("a", "an", "the", "my", "our", "your", "any", "some"):
        words = words[1:]
    return " ".join(map(_singular, words))


def _singular(word: str) -> str:
    """A stem that a noun's two numbers share; not always a word."""
    irregular = {"knives": "knife", "mice": "mouse", "cacti": "cactus", "children": "child"}
    for ending, stem in (
        (r"(l|r|oa|ea)ves$", r"\1f"),
        (r"ies?$", "y"),
        (r"(ss|x|ch|sh|ato|ngo|us)es$", r"\1"),
        (r"(?<![su])s$", ""),
    ):
        if len(word) > 2 and word not in irregular and re.search(ending, word):
            return re.sub(ending, stem, word)
    return irregular.get(word, word)


def _head(name: str) -> str:
    """The noun that a name is a sort of: "table" in "coffee table", "box" in "box of tea"."""
    return plain(name).split(" of ")[0].rpartition(" ")[2]


class _Group(Settings):
    things: list[str] = Field(min_length=1)
    role: Role = "thing"
    size: tuple[float, float] = (0.0, 100.0)
    kinds: tuple[str, ...] = ()
    devices: dict[Device, list[str]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _devices_are_among_the_things(self) -> "_Group":
        names = {names.split("/")[0].strip() for names in self.things}
        if unknown := {name for some in self.devices.values() for name in some} - names:
            raise ValueError(f"its devices name {min(unknown)!r}, which is not among its things")
        return self


@lru_cache(maxsize=4096)
def _unlisted(label: str) -> Entry:
    return _entry(label, _Group(things=[label]))


def _entry(names: str, group: _Group) -> Entry:
    synonyms = [name.strip() for name in names.split("/")]
    kinds = {*map(plain, group.kinds), _head(synonyms[0])}
    device = next((device for device, some in group.devices.items() if synonyms[0] in some), None)
    words = frozenset(map(plain, synonyms)), frozenset(kinds)
    return Entry(synonyms[0], group.role, group.size, *words, device)


@cache
def load_vocabulary(extra: Path | None = None) -> Vocabulary:
    """The built-in vocabulary, and the entries of a user's file in the same format."""
    entries: dict[str, Entry] = {}
    for path in filter(None, (ASSETS / "vocabulary.yaml", extra)):
        try:
            groups = TypeAdapter(list[_Group]).validate_python(
                yaml.load(path.read_bytes(), _LOADER)
            )
        except (OSError, yaml.YAMLError, ValidationError) as error:
            raise InputError(
                f"The vocabulary {path} cannot be read: {error}",
                "Give a YAML list of groups, such as: - things: [pipette, beaker]",
            ) from error
        found = (_entry(names, group) for group in groups for names in group.things)
        entries |= {entry.name: entry for entry in found}
    return Vocabulary(list(entries.values()))
