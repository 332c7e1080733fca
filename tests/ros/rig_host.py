"""Holds a rig's namespace open, and relays to it from a socket that listens outside.

When its standard input closes, as it does however the test ends, it ends its process group,
which holds all that the rig started.
"""

import os
import signal
import socket
import sys
import threading
from contextlib import suppress


def copy(source, target):
    target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with suppress(OSError):
        while data := source.recv(1 << 18):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


def relay(outer):
    with outer, suppress(OSError), socket.create_connection(outer.getsockname()) as inner:
        back = threading.Thread(target=copy, args=(inner, outer), daemon=True)
        back.start()
        copy(outer, inner)
        back.join()


def serve(listener):
    while True:
        threading.Thread(target=relay, args=(listener.accept()[0],), daemon=True).start()


if __name__ == "__main__":
    outside = socket.socket(fileno=int(sys.argv[1]))
    threading.Thread(target=serve, args=(outside,), daemon=True).start()
    with open("/proc/self/net/route") as routes:  # noqa: PTH123
        alone = all(line.split()[0] in ("Iface", "lo") for line in routes)
    print("ready" if alone else "routed", flush=True)
    sys.stdin.read()
    os.killpg(os.getpid(), signal.SIGKILL)
