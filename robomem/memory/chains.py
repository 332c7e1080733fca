"""Objects as chains of tracks: which id each chain goes by, as links are made and undone."""

from collections.abc import Iterable

from robomem.errors import InputError
from robomem.memory.store import Store


def object_of(store: Store, track: str) -> str | None:
    """Any id that an object has ever had leads to its current one."""
    if not isinstance(track, str):
        raise InputError(f"A {type(track).__name__} is not an id.", "Give an object's `id`.")
    found: str | None = store.value("SELECT object FROM tracks WHERE id = ?", track)
    return found


def link(store: Store, leader: str, follower: str, time: float | None) -> None:
    """One thing was in both places. With no time, the link is never revised."""
    store.update("tracks", follower, {"follows": leader, "linked_at": time})
    regroup(store, (leader, follower))


def unlink(store: Store, followers: list[str]) -> None:
    for follower in followers:
        store.update("tracks", follower, {"follows": None, "linked_at": None})
    regroup(store, followers)


def absorb(store: Store, kept: str, lost: str) -> None:
    """Give one track the links of another, which is merged into it."""
    ((leader, linked_at),) = store.rows("SELECT follows, linked_at FROM tracks WHERE id = ?", lost)
    store.rows("UPDATE tracks SET follows = nullif(?, id) WHERE follows = ?", kept, lost)
    if leader and leader != kept:
        sql = "UPDATE tracks SET follows = ?, linked_at = ? WHERE id = ? AND follows IS NULL"
        if store.rows(f"{sql} RETURNING 1", leader, linked_at, kept):
            leader = None
    # A second leader stays with the merged track, and so in the chain.
    store.update("tracks", lost, {"merged_into": kept, "follows": leader, "linked_at": None})
    regroup(store, (kept, lost))


def regroup(store: Store, tracks: Iterable[str]) -> None:
    """Name these tracks' chains anew. A chain keeps the oldest id under which it has been shown."""
    from scipy.cluster.hierarchy import DisjointSet  # slow, and readers need only `object_of`

    members = "SELECT id, number, object, follows, merged_into, shown FROM tracks WHERE object = ?"
    objects = {object_of(store, track) for track in tracks}
    rows = {row["id"]: row for object_id in objects for row in store.rows(members, object_id)}
    groups = DisjointSet(rows)
    for row in rows.values():
        for other in (row["follows"], row["merged_into"]):
            if other in rows:
                groups.merge(row["id"], other)
    for group in groups.subsets():
        shown = {rows[track]["object"] for track in group if rows[track]["shown"]}
        name = min(
            group,
            key=lambda t: (t not in shown, not (t in shown or rows[t]["shown"]), rows[t]["number"]),
        )
        for track in group:
            if rows[track]["object"] != name:
                store.update("tracks", track, {"object": name})
