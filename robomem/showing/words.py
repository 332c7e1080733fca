"""Objects and changes in a few words."""

from robomem.memory.changes import Change, Place
from robomem.memory.objects import Object

_OPPOSITES = {"open": "closed", "on": "off", "held": "let go"}


def title(thing: Object) -> str:
    return f"{thing.name} ({thing.label})" if thing.name else thing.label


def situation(thing: Object) -> str:
    """Such as "on the desk in the office, closed" or "missing from the desk in the office"."""
    if thing.state.get("held"):
        return "held by the robot"
    if thing.status == "missing":
        return f"missing from {_spot(thing, rooms=True)}"
    if holder := thing.inside or thing.on:
        place = f"{'in' if thing.inside else 'on'} the {holder.label}"
        place += f" in the {thing.room.name}" if thing.room else ""
    else:
        place = f"in the {thing.room.name}" if thing.room else f"at {_spot(thing, rooms=False)}"
    states = {name: value for name, value in thing.state.items() if name != "held"}
    return ", ".join([place, *_states(states)])


def how(change: Change, rooms: bool) -> str:
    """Such as "from the desk to the sofa", or "closed". `rooms`: whether to name them too."""
    if isinstance(change.to, dict):
        return ", ".join(_states(change.to))
    ends = {"from": change.from_, "to" if change.from_ else "at": change.to}
    return " ".join(
        f"{word} {_spot(end, rooms)}" for word, end in ends.items() if isinstance(end, Place)
    )


def _states(states: dict[str, bool]) -> list[str]:
    return [name if value else _OPPOSITES[name] for name, value in states.items()]


def _spot(place: Place | Object, rooms: bool) -> str:
    holder = place.inside or place.on
    spot = f"the {holder.label}" if holder else "({:.1f}, {:.1f}, {:.1f})".format(*place.position)
    return f"{spot} in the {place.room.name}" if rooms and place.room else spot
