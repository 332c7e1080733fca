"""Holds an instance of `module:Class`, and calls the methods that arrive on standard input."""

import os
import sys
from contextlib import suppress
from importlib import import_module

from peers.wire import receive, send


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # peers log to standard output
    module, name = sys.argv[1].split(":")
    peer = getattr(import_module(module), name)(**receive(sys.stdin.buffer))
    send(replies, None)
    with suppress(EOFError):
        while True:
            method, arguments = receive(sys.stdin.buffer)
            send(replies, getattr(peer, method)(**arguments))


if __name__ == "__main__":
    main()
