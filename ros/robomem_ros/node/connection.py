"""One connection to a rosbridge server, on roslibpy's asyncio transport.

roslibpy's `Ros`, `Topic` and `Service` keep what is sent while the link is down and send it later,
and its reconnection takes no certificate authority. So only its transport is used, and a
connection is never opened twice: what was meant for it ends with it.
"""

import asyncio
import json
import logging
import socket
import ssl
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any
from urllib.parse import urlsplit

from roslibpy.comm.comm_asyncio import AsyncioRosBridgeClientFactory, AsyncioRosBridgeProtocol

from robomem.errors import InputError, RobotError

Op = dict[str, Any]
CONNECT_SECONDS = 5.0
_LARGEST_BYTES = 256 * 2**20
_UNFINISHED_MESSAGES = 16
_PING_SECONDS = 0.15
_RESET_ON_CLOSE = struct.pack("HH" if sys.platform == "win32" else "ii", 1, 0)
_log = logging.getLogger(__name__)


class Connection(AsyncioRosBridgeProtocol):  # type: ignore[misc]
    """`send` is for any thread. The rest runs in the event loop's."""

    def __init__(self) -> None:
        super().__init__()
        self.opened, self.ended = asyncio.Event(), asyncio.Event()
        self.receive: Callable[[Op], None] = lambda op: None
        self._heard, self.heard_at = False, monotonic()
        self._warned = False
        self._fragments: dict[Any, dict[int, str]] = {}

    def send(self, op: Op) -> None:
        self.send_message(_encoded(op))

    def send_now(self, op: Op) -> None:
        """For a call that has crossed to this thread already, and must keep its place in line."""
        self._send(_encoded(op))

    async def keep_alive(self, timeout: float) -> bool:
        """Returns when the connection has ended: True if that was for `timeout` s of silence.

        Any byte is a sign of life, since a pong may be behind a large message. Beats are counted,
        not seconds, so that a pause of this process is not held against the server.
        """
        beats, missed = max(8, round(timeout / _PING_SECONDS)), 0
        while missed < beats:
            self._heard = False
            self.sendPing()
            unsent = self._unsent()
            if await happens(self.ended, timeout / beats):
                return False
            missed = 0 if self._heard or self._unsent() < unsent else missed + 1
        self.abort()
        return True

    def abort(self) -> None:
        """Also drops what the kernel holds, which it would deliver when the network came back."""
        if self.transport:
            with suppress(OSError, AttributeError):
                held = self.transport.get_extra_info("socket")
                held.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
            self.transport.abort()
        self.ended.set()

    async def close(self) -> None:
        """After all that was sent has gone out."""
        self.send_close()
        if not await happens(self.ended, 2.0):
            self.abort()

    def data_received(self, data: bytes) -> None:
        self._heard, self.heard_at = True, monotonic()
        super().data_received(data)

    def onOpen(self) -> None:
        self.opened.set()

    def onClose(self, wasClean: bool, code: int | None, reason: str | None) -> None:
        self.ended.set()
        self.opened.set()

    def onMessage(self, payload: bytes, isBinary: bool) -> None:
        try:
            op = json.loads(payload)
            if op["op"] == "fragment" and not (op := self._joined(op)):
                return
            self.receive(op)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            level, self._warned = logging.DEBUG if self._warned else logging.WARNING, True
            _log.log(level, "Skipped a frame that is not rosbridge's JSON: %.200s", repr(error))

    def _send(self, payload: bytes) -> None:
        if self.state == self.STATE_OPEN and not self.ended.is_set():
            self.sendMessage(payload)

    def _unsent(self) -> int:
        return int(self.transport.get_write_buffer_size()) if self.transport else 0

    def _joined(self, fragment: Op) -> Any:
        key = fragment.get("id")
        parts = self._fragments.setdefault(key, {})
        parts[fragment["num"]] = fragment["data"]
        if len(parts) >= fragment["total"]:
            del self._fragments[key]
            return json.loads("".join(parts[number] for number in sorted(parts)))
        if len(self._fragments) > _UNFINISHED_MESSAGES:
            del self._fragments[next(iter(self._fragments))]
        return None


class Server(AsyncioRosBridgeClientFactory):  # type: ignore[misc]
    """Where to connect, and whom to trust there."""

    protocol = Connection
    compression = None  # pictures are compressed already, and deflating them takes a core

    def __init__(self, url: str, ca_file: str | Path | None) -> None:
        try:
            parts = urlsplit(url)
            if parts.scheme not in ("ws", "wss") or not parts.hostname or parts.port == 0:
                raise ValueError(url)
            super().__init__(url)
        except ValueError as error:
            raise InputError(
                f"'{url}' is no address of a rosbridge server.",
                "Give ws://HOST:PORT, or wss://HOST:PORT for TLS.",
            ) from error
        if ca_file and not self.isSecure:
            raise InputError(f"ca_file has no effect on {url}.", "Use wss://, or leave it out.")
        try:
            self._tls = ssl.create_default_context(cafile=ca_file) if self.isSecure else None
        except OSError as error:
            raise InputError(
                f"No certificate could be read from {ca_file}: {error.strerror}.",
                "ca_file must be the PEM file of the authority that signed the server's.",
            ) from error
        self.setProtocolOptions(
            utf8validateIncoming=False,  # decoding the JSON does it
            maxFramePayloadSize=_LARGEST_BYTES,
            maxMessagePayloadSize=_LARGEST_BYTES,
            openHandshakeTimeout=0,  # `open` keeps that time
        )

    async def open(self) -> Connection:
        fix = "Start rosbridge there, or correct the address."
        try:
            dialled = self.loop.create_connection(self, self.host, self.port, ssl=self._tls)
            connection: Connection = (await asyncio.wait_for(dialled, CONNECT_SECONDS))[1]
        except ssl.SSLCertVerificationError as error:
            raise RobotError(
                f"The certificate of {self.url} was refused: {error.verify_message.rstrip('.')}.",
                "Give its authority's certificate as ca_file, and use the host name it is for.",
            ) from error
        except (OSError, UnicodeError, asyncio.TimeoutError) as error:
            why = str(error) or "no answer"
            raise RobotError(f"Cannot reach rosbridge at {self.url}: {why}.", fix) from error
        if not await happens(connection.opened, CONNECT_SECONDS) or connection.ended.is_set():
            connection.abort()
            raise RobotError(f"{self.url} did not answer as a WebSocket server.", fix)
        return connection


async def happens(event: asyncio.Event, seconds: float | None) -> bool:
    with suppress(asyncio.TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
    return event.is_set()


def _encoded(op: Op) -> bytes:
    return json.dumps(op, allow_nan=False, separators=(",", ":")).encode()
