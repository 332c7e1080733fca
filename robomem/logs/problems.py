"""What is wrong with a log, and what was assumed about it."""

from dataclasses import dataclass, field

from robomem.errors import InputError


@dataclass(frozen=True)
class Problem:
    """`code` is a stable key, and `message` has the cause and the fix. A fatal one stops replay."""

    code: str
    message: str
    fatal: bool = False


class Unusable(InputError):
    """A log cannot be replayed as it is."""

    def __init__(self, code: str, cause: str, fix: str) -> None:
        super().__init__(cause, fix)
        self.problems = [Problem(code, f"{cause} {fix}", fatal=True)]


@dataclass
class Findings:
    """Gathered while a log is opened. A note, such as an estimate, is no sign of a fault."""

    entries: list[Problem | str] = field(default_factory=list)
    _refusals: list[Unusable] = field(default_factory=list)

    def note(self, message: str) -> None:
        self.entries.append(message)

    def warn(self, code: str, message: str) -> None:
        self.entries.append(Problem(code, message))

    def refuse(self, refusal: Unusable) -> None:
        """Keep it for `settle`, so that a user hears of all that a log lacks at once."""
        self._refusals.append(refusal)

    def settle(self) -> None:
        if self._refusals:
            first, *others = self._refusals
            error = Unusable("", first.cause, "\n".join([first.fix, *map(str, others)]))
            error.problems = [problem for each in self._refusals for problem in each.problems]
            raise error

    @property
    def messages(self) -> list[str]:
        return [each if isinstance(each, str) else each.message for each in self.entries]
