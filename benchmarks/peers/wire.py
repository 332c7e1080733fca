"""Messages between two environments: a line of JSON, then the bytes of the arrays in it."""

import json
from typing import IO, Any

import numpy as np


def send(pipe: IO[bytes], message: Any) -> None:
    arrays = []

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        arrays.append(value)
        return {"dtype": value.dtype.str, "shape": value.shape}

    pipe.write(json.dumps(message, default=set_aside).encode() + b"\n")
    for array in arrays:
        pipe.write(array.tobytes())
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    """Raises EOFError if the other end has closed."""

    def fill(value: dict[str, Any]) -> Any:
        if value.keys() != {"dtype", "shape"}:
            return value
        size = np.dtype(value["dtype"]).itemsize * int(np.prod(value["shape"]))
        return np.frombuffer(pipe.read(size), value["dtype"]).reshape(value["shape"]).copy()

    if not (line := pipe.readline()):
        raise EOFError
    return json.loads(line, object_hook=fill)
