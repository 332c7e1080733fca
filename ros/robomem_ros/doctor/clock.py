"""Whether the robot's stamps are on the clock that the guard goes by."""

from collections.abc import Iterator

from robomem.diagnosis import Check, failed, passed, warned
from robomem_ros.doctor.listening import Heard

_NTP = (
    "Synchronise the machines with chrony or NTP. If they agree, the messages are late: use "
    "compressed topics, smaller pictures or a faster network."
)


def check(heard: Heard) -> Iterator[Check]:
    settings, simulated = heard.settings, bool(heard.clock.arrivals)
    if settings.use_sim_time and not simulated:
        fix = "Start the simulator, or set use_sim_time to false."
        yield failed("clock", "use_sim_time is set, but nothing has come on /clock.", fix)
        return
    # The promptest message of a topic tells its offset best, since delay only adds to it.
    offsets = {
        tally.topic: min(ages)
        for tally in filter(None, [*heard.images.values(), heard.joints])
        if (ages := [now - stamp for stamp, now in tally.arrivals if stamp and now])
    }
    if not offsets:
        fix = "Get the camera's pictures to come, with stamps."
        yield warned("clock", "No stamp has come to compare the clock with.", fix)
        return
    topic, offset = max(offsets.items(), key=lambda each: abs(each[1]))
    ours = "/clock" if settings.use_sim_time else "this machine's clock"
    found = f"{topic} arrives {abs(offset):.2f} s {'behind' if offset >= 0 else 'ahead of'} {ours}."
    ignores_simulator = simulated and not settings.use_sim_time
    if ignores_simulator:
        found += " A simulator publishes /clock."
        fix = "Set use_sim_time to true."
    elif simulated:
        fix = "Start its publisher with use_sim_time:=true, or use smaller pictures."
    else:
        fix = _NTP
    if abs(offset) > settings.guard.camera_age:
        yield failed("clock", found, fix)
    elif abs(offset) > settings.guard.camera_age / 2 or ignores_simulator:
        yield warned("clock", found, fix)
    else:
        yield passed("clock", found)
