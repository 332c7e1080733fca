"""The pictures at given times of a video."""

from collections.abc import Iterator
from pathlib import Path

from robomem.errors import InputError
from robomem.extras import import_extra
from robomem.geometry import Array
from robomem.policy.formats.reading import COPY_AGAIN, reading


def pictures_at(path: Path, times: Array, fps: float) -> Iterator[Array]:
    """RGB, decoded as they are asked for. `times` are rising seconds from the file's start."""
    av = import_extra("av", "A data set with videos")
    with reading(path, "a video"), av.open(str(path.absolute())) as container:
        stream = container.streams.video[0]
        slack = 0.5 / max(fps, float(stream.average_rate or 0))
        container.seek(int(max(0, times[0] - slack) / stream.time_base), stream=stream)
        frames = container.decode(stream)
        for time in times:
            frame = next((each for each in frames if each.time > time - slack), None)
            if frame is None or frame.time > time + slack:
                raise InputError(
                    f"{path} has no frame at {time:.3f} s, where a step needs one.",
                    f"{COPY_AGAIN} If the camera lost frames, leave that episode out.",
                )
            yield frame.to_ndarray(format="rgb24")
