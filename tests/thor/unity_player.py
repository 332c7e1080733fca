"""A stand-in for AI2-THOR's Unity player: its end of the controller's two pipes.

$STAND_IN holds JSON: the options of `UnityHome`, a `log` file for the actions, and a `fault`.
"""

import inspect
import json
import os
import struct
import sys
import time
from pathlib import Path

import msgpack
import numpy as np

METADATA, ACTION, COLOR, DEPTH, IDS, END = 1, 2, 4, 5, 9, 255
HEADER = struct.Struct("!BI")


def spoilt(fault, color, depth, fov):
    if fault == "mirrored":
        return color[:, ::-1], depth[:, ::-1]
    if fault == "radial":
        rows, columns = np.indices(depth.shape) + 0.5 - np.array(depth.shape)[:, None, None] / 2
        focal = len(depth) / 2 / np.tan(np.radians(fov) / 2)
        return color, depth * np.sqrt(1 + (rows**2 + columns**2) / focal**2)
    return color, depth


def perform(home, request):
    """Unity's dispatcher refuses an action or an argument that it does not know."""
    name = request.pop("action")
    if not name[0].isupper() or not hasattr(home, name):
        return {"errorCode": "InvalidAction", "errorMessage": f"no action {name}"}
    try:
        inspect.signature(getattr(home, name)).bind(**request)
    except TypeError as error:
        return {"errorCode": "InvalidArgument", "errorMessage": str(error)}
    try:
        return {"lastActionSuccess": True, "actionReturn": getattr(home, name)(**request)}
    except home.Failure as failure:
        return {"errorMessage": str(failure)}


def emit(pipe, home, fault, sequence, result):
    fov = home.fov
    if fault == "horizontal fov":
        fov = np.degrees(2 * np.arctan(np.tan(np.radians(fov) / 2) * home.height / home.width))
    color, depth, ids = home.pictures(fov)
    color, depth = spoilt(fault, color, depth, fov)
    blank = {
        "lastActionSuccess": False,
        "errorCode": None,
        "errorMessage": "",
        "actionReturn": None,
    }
    agent = home.metadata() | blank | result
    message = {"agents": [agent], "sequenceId": sequence, "activeAgentId": 0}
    fields = [(METADATA, msgpack.dumps(message, use_single_float=True))]
    for kind, image in ((COLOR, color), (DEPTH, depth.astype("<f4")), (IDS, ids)):
        if kind in home.rendered(COLOR, DEPTH, IDS):
            fields.append((kind, image[::-1].tobytes()))
    for kind, body in (*fields, (END, b"")):
        pipe.write(HEADER.pack(kind, len(body)) + body)
    pipe.flush()


def main():
    options = json.loads(os.environ["STAND_IN"])
    fault, log = options.pop("fault", None), Path(options.pop("log"))
    log.with_suffix(".pid").write_text(str(os.getpid()))
    if fault == "dies at once":
        sys.exit(3)
    del os.environ["DISPLAY"]  # the controller insists on one, and the home is drawn without
    from unity_home import UnityHome

    size = (int(sys.argv[sys.argv.index(f"-screen-{side}") + 1]) for side in ("width", "height"))
    home = UnityHome(*size, **options)
    with Path(os.environ["AI2THOR_FIFO_SERVER_PIPE_PATH"]).open("wb") as out:
        emit(out, home, fault, 0, {"lastActionSuccess": True})
        with Path(os.environ["AI2THOR_FIFO_CLIENT_PIPE_PATH"]).open("rb") as requests:
            while header := requests.read(HEADER.size):
                kind, length = HEADER.unpack(header)
                if kind != ACTION:
                    continue
                request = json.loads(requests.read(length))
                with log.open("a") as file:
                    print(json.dumps(request), file=file)
                if request["action"] == "MoveAhead" and fault in ("crashes", "hangs"):
                    os._exit(9) if fault == "crashes" else time.sleep(600)
                sequence = request.pop("sequenceId")
                emit(out, home, fault, sequence, perform(home, request))


if __name__ == "__main__":
    main()
