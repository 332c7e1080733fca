"""A request on its way from the node's thread to the one that carries it out."""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from robomem.agent import Agent
from robomem.documents import as_json
from robomem.errors import RobomemError

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """`reply` takes the result as the command line's JSON object, or the error in its place."""

    name: str
    work: Callable[[Agent], Any]
    reply: Callable[[Any], None]

    def run(self, agent: Agent) -> Any:
        try:
            with agent.memory.store.diagnosed():
                return json.loads(as_json(self.work(agent)))
        except RobomemError as error:
            return error
        except Exception as error:  # one request must not end the node for all
            _log.exception("The request '%s' failed.", self.name)
            return RobomemError(f"The request failed: {error!r}.", "Please report this.")
