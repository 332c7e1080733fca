"""The flags that say how a log is read, which `inspect` and `replay` share."""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Annotated, Any, TypeVar

import typer

_Command = TypeVar("_Command", bound=Callable[..., None])

# The type, the placeholder and the help of each field of `LogOptions` that is given as it is.
_ANY_LOG: dict[str, tuple[Any, str, str]] = {
    "intrinsics": (str, "fx,fy,cx,cy", "In pixels, if the log does not say."),
    "depth_scale": (float, "UNITS_PER_METRE", "1000 for millimetres."),
    "up": (str, "AXIS", "Such as --up=+y. Default: estimated."),
    "start": (str, "TIME", "When the log began."),
    "fps": (float, "N", "For a log without stamps."),
    "invert_poses": (bool, "", "The poses are world-to-camera."),
    "w_first": (bool, "", "The poses' quaternions are w x y z."),
    "pose_scale": (float, "UNITS_PER_METRE", "100 for poses in centimetres."),
    "camera_axes": (str, "AXES", "Of the poses: optical, opengl, unity or body."),
    "mount": (str, "x,y,z,yaw,pitch,roll", "The poses are a base's; the camera is here on it."),
    "pose_offset": (float, "SECONDS", "Added to the poses' stamps."),
}
_BAGS: dict[str, tuple[Any, str, str]] = {
    "color_topic": (str, "TOPIC", "Chooses the camera."),
    "depth_topic": (str, "TOPIC", "Default: the nearest to the colour topic."),
    "info_topic": (str, "TOPIC", "The colour camera's CameraInfo."),
    "depth_info_topic": (str, "TOPIC", "The depth camera's CameraInfo."),
    "pose_topic": (str, "TOPIC", "Odometry or a pose, in place of tf."),
    "world_frame": (str, "FRAME", "Default: map, else world, else odom."),
    "camera_frame": (str, "FRAME", "Default: the one that the pictures name."),
    "pose_frame": (str, "FRAME", "Whose poses the pose topic gives."),
    "static_tf": (list[str], "LINK", '"x y z yaw pitch roll PARENT CHILD"; may be repeated.'),
    "depth_offset": (float, "SECONDS", "Added to the depth's stamps."),
    "part": (int, "N", "Which part, if the clock jumps back."),
}


def with_log_flags(command: _Command) -> _Command:
    """Put the flags in the place of a command's `**flags`, where typer sees them."""
    own = [p for p in signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
    for panel, flags in (("How a log is read", _ANY_LOG), ("How a bag is read", _BAGS)):
        for name, (kind, metavar, text) in flags.items():
            flag = "--" + name.replace("_", "-")
            option = typer.Option(flag, metavar=metavar or None, help=text, rich_help_panel=panel)
            command.__annotations__[name] = hint = Annotated[kind | None, option]
            own.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=hint))
    command.__signature__ = signature(command).replace(parameters=own)  # type: ignore[attr-defined]
    return command
