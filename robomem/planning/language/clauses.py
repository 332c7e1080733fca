"""From what was typed to bare questions: lower case, one clause each, with no courtesies."""

import re
from difflib import get_close_matches

from robomem.planning.language.spoken import with_plain_times

AUXILIARY = r"(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would|should)"
ASKS = rf"(?:(?:(?:in|on|at|for|since) )?(?:where|what|which|when|how|who|why)|{AUXILIARY})"

_KEY_WORDS = "against", "behind", "below", "beneath", "between", "underneath", "yesterday"
_SPELLINGS = {
    r"\b(what|where|there|when|how|it)'s\b|\b(what|where|there)s\b": r"\1\2 is",
    r"\b(what|where|there)'re\b": r"\1 are",
    r"\bwhere'd\b": "where did",
    r"\bwhere'll\b": "where will",
    r"\bgonna\b": "going to",
    r"\bi'm\b": "i am",
    r"\b(i|we|you)'ve\b": r"\1 have",
    r"\b(?:can't|cant|can not)\b": "cannot",
    r"\bcolour": "color",
    r"\bgray\b": "grey",
    r"\bthere is (?:something|an object) (.+), what is it\b": r"what is \1",
    r"(?<=\w)[ -]colored\b": "",
    r"\bon front of\b": "in front of",
    r"^(is|are|was|were|did|has|have)n't\b": r"\1",
    r"\bwhen was the (last|first) time (?:that )?(i|we|you)\b": r"when did \2 \1",
    r"\bnearest (\w+(?: \w+)?) to\b": r"\1 near",
    r"(?<=where) (?:on earth|in the world|the (?:hell|heck)|do you (?:think|reckon))\b": "",
    r"\bwhere (?:would|do|should) (?:you|i) expect (.+?) to be\b": r"where is \1 likely to be",
    r"\bwhat (?:are|is) the (?:chances?|odds)(?: that)? (.+?) (?:is|are|will be)\b": (
        r"is \1 likely to be"
    ),
    r"\bforget to (?:turn|switch) off ([\w ]+?)(?=$|[?.,!]| last| yesterday)": r"leave \1 on",
    r"\bforget to (?:close|shut) ([\w ]+?)(?=$|[?.,!]| last| yesterday)": r"leave \1 open",
    r"^(anything|something) (?=\w+(?:$|[?.]| (?:in|on|from|since|today)))": r"is \1 ",
    r"\b(missing|gone|disappeared|vanished) from\b": r"\1 at",
    r"\b(different|changed) about\b": r"\1 in",
    r"\bhow many (?:days|hours|weeks)(?= (?:was|were|has|have)\b)": "how long",
    r"\bsince when(?= ha)": "how long",
    r"\binfront\b": "in front",
    r"\b(the|a) \1\b": r"\1",
    r"[\"()]": "",
}
_BREAK = re.compile(rf"[?!;]+|\.(?!\d)|,(?: and| but| so)?(?= (?:{ASKS}|i) )| and(?= where| what)")
_COURTESY = re.compile(
    r"^(?:(?:hey|hi|help(?=[,:])|hello|ok|okay|robot|please|so|and|but|also|sorry|"
    r"excuse me|quick question|"
    r"(?:can|could|would|will) you(?! see)|"
    r"do you (?:happen to )?(?:know|remember|recall)|any idea|help me(?: to)?|"
    r"(?:tell|show|remind) me|let me know|"
    r"(?:go (?:and )?)?(?:check|see(?= if| wh)|find(?: out|(?= wh)))|"
    r"i (?:wonder|was wondering|forgot|forget|cannot remember)|"
    r"i (?:want|need|would like) to know)\b[,:]? ?)+"
)
_INDIRECT = (
    (r"^(?:if|whether) there (is|are|was|were) ", r"\1 there "),
    (r"^(?:if|whether) (i|we|you) (left|have|saw) ", r"did \1 \2 "),
    (r"^(?:if|whether) (.+?) (is|are|was|were|has|have) ", r"\2 \1 "),
)
_THANKS = re.compile(r"(?:,? (?:please|thanks|thank you|for me|by any chance|any ideas?))+$")


def clauses(question: str) -> list[str]:
    text = question.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    text = " ".join(re.sub(r"\b([ap])\.m\.?", r"\1m", text).split())
    text = re.sub(r"[a-z]{5,}", _respelt, text)
    for pattern, spelling in _SPELLINGS.items():
        text = re.sub(pattern, spelling, text)
    text = with_plain_times(text)
    bare = (_THANKS.sub("", _COURTESY.sub("", part.strip(" ,:-"))) for part in _BREAK.split(text))
    return [_direct(clause) for clause in bare if clause]


def _direct(clause: str) -> str:
    """ "if the door is open" asks "is the door open"."""
    for pattern, order in _INDIRECT:
        clause = re.sub(pattern, order, clause)
    return clause


def _respelt(word: re.Match[str]) -> str:
    """A word that is a letter off one that the grammar needs."""
    return next(iter(get_close_matches(word[0], _KEY_WORDS, cutoff=0.9)), word[0])
