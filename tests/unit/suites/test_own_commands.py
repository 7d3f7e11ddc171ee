"""What is made of a command's output, and of a tool that overruns on the host."""

import io

import pytest
from support import sample

from spdm_bench.base.console import new_console
from spdm_bench.cli.progress import displayed
from spdm_bench.config.settings import Settings
from spdm_bench.machine import CommandResult, OverrunError
from spdm_bench.machine.host.shell import Host
from spdm_bench.run.plan import make_plan
from spdm_bench.suites.case import Trial
from spdm_bench.suites.custom.command import parse_command
from spdm_bench.suites.custom.definitions import Command

RATE = {"name": "rate", "pattern": r"rate (\S+)", "unit": "1/s", "better": "higher"}


@pytest.mark.parametrize(
    ("output", "value", "reason"),
    [
        ("rate 1\nrate 2.5\n", 2.5, ""),
        ("rate 7,654.3\n", None, "matched '7,654.3', which is not a plain number"),
        ("rate inf\n", None, "matched 'inf'"),
        ("done\n", None, "matched nothing"),
    ],
)
def test_a_match_is_a_number_or_is_quoted(output, value, reason):
    command = Command(name="a", device="nic", run="true", metrics=[RATE])
    measured = parse_command(command, CommandResult(0, output, "from 1.000000 to 1.250000\n"))
    assert measured.values == {"rate": value, "time": 0.25}
    assert reason in measured.reasons.get("rate", "")


def test_a_commands_own_errors_are_kept_apart_from_its_time():
    command = Command(name="a", device="nic", run="true", metrics=[RATE])
    errors = "from 1.000000 to 2.000000\nrate 7from 5.000000 to 5.001234\n"
    measured = parse_command(command, CommandResult(0, "", errors))
    assert measured.values == {"rate": 7, "time": pytest.approx(0.001234)}


def test_a_guests_escape_codes_stay_text_in_the_progress_lines():
    output, codes = io.StringIO(), "\x1b[2J\x9b2J\x07oops"
    failed = sample(1, "secure", codes).model_copy(update={"retries": (codes,)})
    with displayed(make_plan(Settings()), new_console(file=output), 0) as display:
        display.show(failed)
    assert output.getvalue().count(r"\x1b[2J\x9b2J\x07oops") == 2


def test_a_hosts_tool_that_overruns_is_named_and_its_output_kept(tmp_path):
    trial = Trial(Host(Settings(case_timeout=1), tmp_path), "slow", seconds=0.5)
    with pytest.raises(OverrunError, match=r"^sh did not end within .* case_timeout$"):
        trial.run_tool(["sh", "-c", "echo begun; exec sleep 60"])
    assert trial.log_path("stdout").read_text() == "begun\n"
