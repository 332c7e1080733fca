"""Recordings on disk, read as frames."""

from robomem.logs.log import Dropped, Log, LogOptions
from robomem.logs.opening import open_log
from robomem.logs.up import estimate_up

__all__ = ["Dropped", "Log", "LogOptions", "estimate_up", "open_log"]
