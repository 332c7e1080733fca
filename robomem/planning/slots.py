"""For a remark that names a known thing but that the grammar cannot read, the VLM fills a query."""

import re

from scipy.special import softmax

from robomem.models import VLM
from robomem.planning.language.clauses import ASKS, clauses
from robomem.planning.language.query import Kind, Mention, Query
from robomem.planning.language.spans import without_time
from robomem.planning.recall.pictures import names_in
from robomem.planning.recall.scene import Scene

_KINDS: dict[str, Kind | None] = {
    "Place": "where",
    "Number": "count",
    "Existence": "exists",
    "Color": "color",
    "Other": None,
}
_PROMPT = (
    'Someone says: "{}". What do they want to know about the object? '
    "Answer with one word: Place, Number, Existence, Color or Other."
)
_LEAD = 2.7  # times as likely as the next; with less, a small model is wrong as often as not
_LONGEST = 8  # words


def thing_named(scene: Scene, remark: str) -> str | None:
    """The one remembered thing in a short remark. A whole question that was not read has none."""
    text = " ".join(clauses(remark))
    words = re.findall(r"\w+", text)
    if len(words) > _LONGEST or re.search(rf"\b{ASKS}\b", text):
        return None
    first, *others = [*names_in(scene, words)] or [""]
    alone = first and all(other in first for other in others)
    return first if alone and scene.named(first) else None


def fill(vlm: VLM, remark: str, thing: str) -> tuple[Query, float] | None:
    """The query and its probability, less the VLM's liking for each word whatever is said."""
    own, usual = (vlm.score(_PROMPT.format(text), list(_KINDS)) for text in (remark, "the object"))
    chances = softmax(own - usual)
    second, best = chances.argsort()[-2:]
    kind = list(_KINDS.values())[best]
    if kind is None or chances[best] < _LEAD * chances[second]:
        return None
    time = without_time(" ".join(clauses(remark)))[1]
    return Query(kind=kind, thing=Mention(words=thing), time=time), float(chances[best])
