"""Recordings on disk, read as frames."""

from robomem.logs.contents import Dropped
from robomem.logs.log import Log
from robomem.logs.opening import open_log
from robomem.logs.options import LogOptions
from robomem.logs.up import estimate_up

__all__ = ["Dropped", "Log", "LogOptions", "estimate_up", "open_log"]
