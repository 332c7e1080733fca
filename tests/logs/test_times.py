from datetime import datetime, timezone

import pytest

from robomem.errors import InputError
from robomem.times import parse_time, to_datetime, zone

BERLIN = zone("Europe/Berlin")
MOMENT = 1772440200.0  # 2026-03-02T08:30Z


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2026-03-02T09:30", MOMENT),
        (" 2026-03-02 09:30:00.25 ", MOMENT + 0.25),
        ("2026-03-02T08:30Z", MOMENT),
        ("2026-03-02T03:30:00-05:00", MOMENT),
        ("2026-03-02", MOMENT - 9.5 * 3600),
        ("2026-07-02T10:30", MOMENT + 122 * 86400),
        ("1772440200", MOMENT),
        (MOMENT, MOMENT),
        (datetime.fromisoformat("2026-03-02T09:30"), MOMENT),
        (datetime(2026, 3, 2, 8, 30, tzinfo=timezone.utc), MOMENT),
    ],
)
def test_a_time_without_an_offset_is_in_the_zone(value, expected):
    assert parse_time(value, BERLIN) == expected


@pytest.mark.parametrize("value", ["", "noon", "02/03/2026", "2026-02-30", "nan", -1, MOMENT * 1e3])
def test_what_is_no_time_is_refused_with_examples(value):
    with pytest.raises(InputError, match="2026-03-02T09:30"):
        parse_time(value, BERLIN)


def test_seconds_become_the_zones_clock_time():
    assert to_datetime(MOMENT, BERLIN).isoformat() == "2026-03-02T09:30:00+01:00"


@pytest.mark.parametrize("name", ["Mars/Olympus", "", "Europe", "/UTC"])
def test_an_unknown_zone_names_the_flag(name):
    with pytest.raises(InputError, match="--timezone"):
        zone(name)
