"""RAPL's counters, and a power meter's log."""

import os
import time
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import sample

from spdm_bench import rapl
from spdm_bench.errors import InputError
from spdm_bench.results import Window
from spdm_bench.results.power_log import NOT_COVERED, PowerLog, parse_power_log, read_power_log
from spdm_bench.suites.sweep.meter import Readings, metered
from spdm_bench.workload import Measurement

CLEAN = PowerLog([1767225600.0, 1767225601.0], [10.5, 12.0])


@pytest.fixture
def zones(tmp_path, monkeypatch):
    monkeypatch.setattr(rapl, "POWERCAP", tmp_path)

    def write(number, name, microjoules):
        zone = tmp_path / f"intel-rapl:{number}"
        zone.mkdir(exist_ok=True)
        for file, text in (
            ("name", name),
            ("max_energy_range_uj", 10**7),
            ("energy_uj", microjoules),
        ):
            (zone / file).write_text(f"{text}\n")

    return write


def test_rapl_adds_up_packages_across_a_wrap(zones):
    with pytest.raises(rapl.NoRaplError, match="no RAPL"):
        rapl.Rapl()
    names = {"0": "package-0", "1": "package-1", "0:0": "core", "2": "psys"}
    for number, name in names.items():
        zones(number, name, 9_000_000)
    counter = rapl.Rapl()
    for (number, name), microjoules in zip(
        names.items(), (9_500_000, 2_000_000, 0, 0), strict=True
    ):
        zones(number, name, microjoules)
    assert counter.joules() == 0.5 + 3


def test_the_meter_reads_rapl_and_a_process(zones):
    zones("0", "package-0", 0)
    with metered(os.getpid()) as readings:
        started = time.process_time()
        while time.process_time() < started + 0.1:
            pass
    assert readings.cpu_seconds[-1] - readings.cpu_seconds[0] >= 0.1
    assert (readings.no_energy, readings.joules[-1]) == ("", 0)


def test_the_window_leaves_out_a_tools_start_and_end():
    readings = Readings("", [0, 1, 2.65, 3], [0, 5, 5.825, 9], [0, 100, 116.5, 200])
    values = readings.added_to(Measurement({}), seconds=2, gigabytes_a_second=0.1).values
    assert values == pytest.approx(
        {"cpu_per_gb": 5, "energy": 16.5, "energy_per_gb": 100, "power": 10}
    )


def test_a_log_is_integrated_by_the_trapezoid_rule_within_its_span():
    log = PowerLog([10, 12, 16], [0, 20, 40])

    def applied(start, end):
        window = Window(start=start, end=end, gigabytes=2)
        changes = {"window": window, "missing": {"energy": "no RAPL"}}
        return log.applied_to(sample(1, "secure", 1).model_copy(update=changes))

    assert applied(11, 14).values["energy"] == (10 + 20) / 2 + (20 + 30) / 2 * 2
    assert applied(11, 14).missing == {}
    assert applied(15, 17).missing == {"energy": NOT_COVERED}


@pytest.mark.parametrize(
    "text",
    [
        "1767225600,10.5\n1767225601,12",
        "\ufeffTime,Power (W)\r\n1767225600, 10.5\r\n\r\n1767225601, 12\r\n,\r\n",
        'sep=;\n"time";"watts"\n1767225600;10,5\n1767225601;12\n',
        '1767225600,"10,5"\n1767225601,12 W\n',
        "# a meter\n2026-01-01T00:00:01Z\t12\n2026-01-01 01:00:00+01:00\t10.5\n",
        "volts,watts,note,timestamp\n230,10.5,,1767225600\n231,12,fan,1767225601\n",
        "1767225600 10\n1767225600   11\n1767225601 12\n",
    ],
)
def test_a_log_as_meters_and_spreadsheets_write_it(tmp_path, text):
    (tmp_path / "log").write_bytes(text.encode())
    assert read_power_log(tmp_path / "log") == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "two times at least"),
        (b"1,10,5\n", "line 1: it has 3 column"),
        (b"time,power A,power B\n", "must name one column"),
        (b"time,power_mW\n1,5\n2,5\n", "in watts, not mW"),
        (b"1767225600000,5\n", "must be in seconds"),
        (b"1,5\n01/02/2026 10:00,5\n", "line 2: '01/02/2026 10:00' is neither"),
        (b"1,5\n2,nan\n", "not a number of watts"),
        (b"1,5\n2,-1\n", "not a number of watts"),
        ("1,5\n2,5\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_log_is_named_with_its_cause(tmp_path, content, message):
    (tmp_path / "log").write_bytes(content)
    with pytest.raises(InputError, match=f"power log {tmp_path}/log: .*{message}"):
        read_power_log(tmp_path / "log")


@given(st.text('0123456789.,;\t \n"-:TZe#W', max_size=40))
def test_any_text_gives_a_message_or_readings_in_order(text):
    with suppress(ValueError):
        log = parse_power_log(text)
        assert log.times == sorted(set(log.times))
        assert min(log.watts) >= 0


@given(st.dictionaries(st.floats(0, 4e9), st.floats(0, 1e4), min_size=2, max_size=9))
def test_a_stored_log_is_read_back_exactly(readings):
    log = PowerLog(sorted(readings), [readings[at] for at in sorted(readings)])
    assert parse_power_log(log.as_csv()) == log
