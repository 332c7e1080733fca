"""Services: the server's own, and those that one client offers to the others."""

import itertools
from collections.abc import Callable

from robomem.errors import InputError
from robomem_sim.on_ros.bridge import wire
from robomem_sim.on_ros.bridge.client import Client
from robomem_sim.on_ros.graph import Message


class Services:
    def __init__(self) -> None:
        self._own: dict[str, Callable[[Message], Message]] = {}
        self._providers: dict[str, Client] = {}
        self._calls: dict[str, tuple[Client, Client, Message]] = {}  # provider, caller, operation
        self._numbers = itertools.count()

    def names(self) -> list[str]:
        return sorted([*self._own, *self._providers])

    def add(self, name: str, answer: Callable[[Message], Message]) -> None:
        self._own[name] = answer

    def advertise(self, client: Client, operation: Message) -> None:
        if (name := wire.name(operation, "service")) in self._own:
            raise InputError(f"The robot serves {name} itself.", "Choose another name.")
        self._providers[name] = client

    def unadvertise(self, client: Client, operation: Message) -> None:
        if self._providers.get(name := wire.name(operation, "service")) is client:
            del self._providers[name]
            self._fail(lambda provider, service: provider is client and service == name)

    def call(self, client: Client, operation: Message) -> None:
        name, arguments = wire.name(operation, "service"), wire.arguments(operation)
        if name in self._own:
            try:
                _reply(client, operation, self._own[name](arguments), True)
            except InputError as error:
                _reply(client, operation, error.cause, False)
        elif provider := self._providers.get(name):
            key = f"service_request:{name}:{next(self._numbers)}"
            self._calls[key] = provider, client, operation
            provider.send({"op": "call_service", "id": key, "service": name, "args": arguments})
        else:
            _reply(client, operation, f"Service {name} does not exist", False)

    def respond(self, client: Client, operation: Message) -> None:
        if call := self._calls.pop(wire.field(operation, "id", str), None):
            _, caller, request = call
            _reply(caller, request, operation.get("values", {}), bool(operation.get("result")))

    def forget(self, client: Client) -> None:
        self._providers = {n: c for n, c in self._providers.items() if c is not client}
        self._fail(lambda provider, _: provider is client)

    def _fail(self, lost: Callable[[Client, str], bool]) -> None:
        for key, (provider, caller, request) in list(self._calls.items()):
            if lost(provider, name := wire.name(request, "service")):
                del self._calls[key]
                _reply(caller, request, f"The provider of {name} has gone", False)


def _reply(client: Client, request: Message, values: object, succeeded: bool) -> None:
    reply = {"op": "service_response", "service": request["service"]}
    client.send(reply | {"values": values, "result": succeeded} | wire.same_id(request))
