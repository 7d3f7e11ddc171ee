"""Times a command in the guest, to the microsecond."""

import re
from collections.abc import Sequence
from typing import NamedTuple

# BusyBox's `time` rounds down to 10 ms, which would favour a fast mode.
SCRIPT = 'start=$EPOCHREALTIME; "$@" && echo "from $start to $EPOCHREALTIME" >&2'
TIMES = re.compile(r"(.*)from (\d{1,12}\.\d{6}) to (\d{1,12}\.\d{6})\n(.*)", re.DOTALL)


class Timing(NamedTuple):
    seconds: float | None
    """None if the command failed, or the guest's shell has no clock."""
    stderr: str
    """What the command itself wrote there."""


def timed(command: Sequence[str]) -> list[str]:
    return ["sh", "-c", SCRIPT, "stopwatch", *command]


def read_timing(stderr: str) -> Timing:
    times = TIMES.match(stderr)
    if not times:
        return Timing(None, stderr)
    before, start, end, after = times.groups()
    seconds = float(end) - float(start)
    return Timing(seconds if seconds > 0 else None, before + after)
