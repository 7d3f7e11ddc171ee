"""The parsers, on what BusyBox's dd, hdparm 9.65, ioping 1.3 and bonnie++ 2.00a printed."""

from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DATA

from spdm_bench.machine import CommandResult
from spdm_bench.results.counters import Traffic
from spdm_bench.suites.case import ToolError
from spdm_bench.suites.disk.bonnie import READ, WRITE, parse_bonnie
from spdm_bench.suites.disk.dd import parse_dd
from spdm_bench.suites.disk.hdparm import parse_hdparm
from spdm_bench.suites.disk.ioping import parse_ioping

MIB = 1 << 20
DD, HDPARM, IOPING, BONNIE, OLD_BONNIE = (
    (DATA / name).read_text()
    for name in (
        *("dd-small.stderr", "hdparm.stdout", "ioping-read.stdout"),
        *("bonnie.stdout", "bonnie-1.03.stdout"),
    )
)


def dd(text, status=0):
    return parse_dd(CommandResult(status, "", text), 4096, 2048)


def hdparm(text, status=0):
    return parse_hdparm(CommandResult(status, text, ""))


def ioping(text, status=0):
    return parse_ioping(CommandResult(status, text, ""), writes=False)


def bonnie(text, status=0, case=READ):
    return parse_bonnie(CommandResult(status, text, ""), 8 * MIB)[case]


def test_dds_rate_is_its_bytes_over_the_whole_time():
    assert dd(DD).values == pytest.approx({"throughput": 8.388608 / 0.142925}, rel=1e-5)
    assert dd(DD).traffic == {"disk": Traffic(to_device=8 * MIB)}


@pytest.mark.parametrize("rate", ["2.09 MB/sec", "2140.16 kB/sec", "2140 kB/s"])
def test_hdparms_units_are_binary(rate):
    measurement = hdparm(HDPARM.replace("2.09 MB/sec", rate))
    assert measurement.values == pytest.approx({"throughput": 2.1915}, rel=1e-4)
    assert measurement.traffic == {"disk": Traffic(from_device=8 * MIB)}


def test_ioping_gives_the_mean_without_its_warm_up():
    measurement = ioping(IOPING)
    assert (measurement.values, measurement.repetitions) == ({"latency": 1256.43}, 10)


def test_bonnies_tests_are_timed_from_their_prompts_however_brief():
    for case, seconds in ((WRITE, 0.111907), (READ, 0.008478)):
        assert bonnie(BONNIE, case=case).values == pytest.approx(
            {"throughput": 8.388608 / seconds}, rel=1e-4
        )


def test_what_a_buildroot_guests_tools_print():
    busybox_hdparm = (DATA / "hdparm-busybox.stdout").read_text()
    assert bonnie(OLD_BONNIE, case=WRITE).values == pytest.approx({"throughput": 62.7636}, rel=1e-4)
    assert hdparm(busybox_hdparm).values == pytest.approx({"throughput": 76.32384})


@pytest.mark.parametrize(("memory_mib", "is_measured"), [(4, True), (5, False)])
def test_bonnie_1_03s_read_counts_only_for_twice_the_memory(memory_mib, is_measured):
    read = parse_bonnie(CommandResult(0, OLD_BONNIE, ""), 8 * MIB, memory_mib * MIB)[READ]
    assert (read.values["throughput"] is not None) == is_measured


@pytest.mark.parametrize(
    ("parse", "text", "status", "cause"),
    [
        (dd, "dd: error writing '/mnt/zeros': No space left on device\n" + DD, 1, "No space left"),
        (dd, DD.replace("2048+0 records out", "2047+1 records out"), 0, "2048 whole block"),
        (dd, DD.partition("from")[0] + "from  to \n", 0, "how long dd took"),
        (dd, DD.replace(".246664", ".103739"), 0, "how long dd took"),
        (hdparm, "/dev/vda: No such file or directory\n", 2, "No such file"),
        (hdparm, "\n/dev/vda:\n Timing buffered disk reads: read() failed: I/O\n", 0, "read"),
        (ioping, "ioping: request failed: Input/output error\n", 3, "Input/output error"),
        (ioping, "3" + IOPING[2:], 0, "3 of 10"),
        (bonnie, "1.000001 Can't change to directory.\n1.000002 usage:\n", 1, "Can't change"),
        (bonnie, BONNIE.partition("Rewriting")[0] + "Rewriting...Can't write\n", 1, "Can't write"),
        (bonnie, BONNIE.rpartition("uncached")[0], 0, "a test was not timed"),
    ],
)
def test_a_tools_failure_names_its_cause(parse, text, status, cause):
    with pytest.raises(ToolError, match=cause):
        parse(text, status)


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        *((dd, DD), (hdparm, HDPARM), (ioping, IOPING)),
        *((bonnie, BONNIE), (partial(bonnie, case=WRITE), BONNIE)),
    ],
    ids=["dd", "hdparm", "ioping", "bonnie-read", "bonnie-write"],
)
@given(st.integers(0, 150), st.integers(0, 12), st.text("0123456789.,+-e \nna²", max_size=6))
def test_damaged_output_gives_an_error_a_gap_or_a_positive_value(parse, text, at, cut, put):
    try:
        measurement = parse(text[:at] + put + text[at + cut :])
    except ToolError:
        return
    assert all(value is None or 0 < value < 1e20 for value in measurement.values.values())
