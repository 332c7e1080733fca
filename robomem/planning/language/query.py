"""What a question asks, as plain values. A grammar or a language model writes them."""

from typing import Literal, TypeAlias

from pydantic import Field, model_validator

from robomem.settings import Settings

Kind: TypeAlias = Literal[
    "where",
    "room",
    "count",
    "exists",
    "which",
    "state",
    "color",
    "when",
    "duration",
    "times",
    "happened",
    "stayed",
    "same",
    "changes",
    "visual",
]
Relation: TypeAlias = Literal["on", "in", "near", "under", "above", "between"]
State: TypeAlias = Literal["open", "closed", "on", "off"]
Event: TypeAlias = Literal["seen", "moved", "appeared", "disappeared", State]

ANYTHING = "thing"
PRONOUNS = "it", "them"


class Mention(Settings):
    """A noun phrase such as "blue mug", and where that is. "between" has two anchors."""

    words: str = Field(min_length=1, max_length=200, pattern=r"\w")
    relation: Relation | None = None
    anchors: tuple["Mention", ...] = ()

    @model_validator(mode="after")
    def _anchors_fit_the_relation(self) -> "Mention":
        if len(self.anchors) != (wanted := {None: 0, "between": 2}.get(self.relation, 1)):
            raise ValueError(f"the relation {self.relation} takes {wanted} anchors")
        return self

    @property
    def bare(self) -> "Mention":
        return Mention(words=self.words)

    @property
    def place(self) -> str:
        """Such as " on the desk"; empty if it names none."""
        anchors = " and ".join("the " * (a.words not in PRONOUNS) + str(a) for a in self.anchors)
        return f" {self.relation} {anchors}" if self.relation else ""

    def __str__(self) -> str:
        return self.words + self.place


class Query(Settings):
    """
    Attributes:
        kind: "stayed" asks whether a thing never moved in a time; "same", whether it is where it
            was at that time, whatever happened since.
        time: In words, such as "yesterday morning" or "ever". None is now, or for a history, ever.
        always: For "exists" and "state", whether it must have been so at every visit in that time.
        event: The state that is asked about, or what is to have happened. None is any change.
        either: Whether a state's name is wanted, as in "open or closed?", and not a yes or no.
        of: Whether any or all of the things must be in the state. None: the best match.
        order: Whether the first or the last such event or sighting is meant. For "where", also
            the place before the latest.
        way: Whether a move must be from the thing's place, or to it.
        number: For "exists", how many there must be.
        text: For "visual", the question that the VLM gets. For "color", the one to check.
    """

    kind: Kind
    thing: Mention = Mention(words=ANYTHING)
    time: str | None = None
    usually: bool = False
    always: bool = False
    event: Event | None = None
    either: bool = False
    of: Literal["any", "all"] | None = None
    order: Literal["first", "last", "previous"] | None = None
    way: Literal["from", "to"] | None = None
    number: int | None = Field(None, ge=1)
    text: str = ""

    @model_validator(mode="after")
    def _is_complete(self) -> "Query":
        if self.kind == "state" and self.event not in ("open", "closed", "on", "off"):
            raise ValueError("a state query needs the event open, closed, on or off")
        if self.kind == "visual" and not self.text.strip():
            raise ValueError("a visual query needs its question as text")
        return self
