"""Bags as demonstrations: robomem's recorded episodes, or teleoperation with one episode a bag."""

from pathlib import Path

from robomem.errors import InputError
from robomem.logs.bags.bag import bag_files
from robomem.logs.episodes import events
from robomem.logs.episodes.episode import RecordedEpisode
from robomem.logs.files import children
from robomem.policy.demonstrations import Demonstrations
from robomem.policy.formats.recorded import Recorded
from robomem.policy.formats.teleoperated import Teleoperated
from robomem.policy.recipe import DataConfig


def locate(path: Path) -> list[Path]:
    """The bag itself, or those in a folder. Only its metadata.yaml makes files one split bag."""
    if not path.is_dir() or (path / "metadata.yaml").is_file():
        return [path] if bag_files(path) else []
    return [each for each in children(path) if bag_files(each)]


def open_bags(paths: list[Path], config: DataConfig) -> Demonstrations:
    if config.action_topics not in ((), (events.CHUNKS,)) or not RecordedEpisode.at(paths[0]):
        return Teleoperated(paths, config)
    episodes = [RecordedEpisode.at(path) for path in paths]
    if None in episodes:
        raise InputError(
            f"{paths[0]} is a recorded episode, and {paths[episodes.index(None)]} is another bag.",
            "Keep the two kinds in separate folders, or name a topic of both in data.action_topic.",
        )
    return Recorded([*filter(None, episodes)])
