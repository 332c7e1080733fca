"""rclpy's module-level functions."""

import atexit
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from robomem_ros.node.executor import Future
from robomem_ros.node.node import Node, context


def init(
    *, args: Sequence[str] | None = None, url: str | None = None, ca_file: str | Path | None = None
) -> None:
    """Set the server for nodes that name none. `args` is for rclpy's sake, and is not read."""
    context.url, context.ca_file, context.ok = url, ca_file, True


def ok() -> bool:
    return context.ok


@atexit.register  # the link's thread would end with a last command unsent, and goals running
def shutdown() -> None:
    """Destroy every node, which ends each `spin`."""
    context.ok = False
    for node in [*context.nodes]:
        node.destroy_node()


def create_node(node_name: str, **options: Any) -> Node:
    return Node(node_name, **options)


def spin(node: Node) -> None:
    """Until the node is destroyed. An exception in a callback comes out here."""
    while not node._executor.closed:
        node._executor.spin_once(None)


def spin_once(node: Node, *, timeout_sec: float | None = None) -> None:
    node._executor.spin_once(timeout_sec)


def spin_until_future_complete(
    node: Node, future: Future, *, timeout_sec: float | None = None
) -> None:
    forever = timeout_sec is None or timeout_sec < 0
    deadline = time.monotonic() + (float("inf") if forever else timeout_sec or 0)
    future.add_done_callback(lambda _: node._executor.wake())
    while not (future.done() or node._executor.closed):
        node._executor.spin_once(max(0, deadline - time.monotonic()), future.done)
        if time.monotonic() >= deadline:
            return
