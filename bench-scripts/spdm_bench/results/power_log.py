"""A power meter's log: a time and a power on each line."""

import csv
import math
import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from statistics import fmean, median

from spdm_bench.choices import LONGEST_ECHO
from spdm_bench.errors import InputError
from spdm_bench.results.energy import SOURCE, energy_values, readings_between, trapezoid
from spdm_bench.results.records import Sample

LARGEST_LOG_MIB = 32
# In the year 5138. A later time is in milliseconds.
LATEST_SECONDS = 1e11
SEPARATORS = ";\t,"
HEADINGS = re.compile("time|date", re.I), re.compile(r"watt|power|\bw\b", re.I)
OTHER_UNITS = re.compile(r"(?<![a-z])([mkuµ]w|k?wh|(milli|kilo|micro)watts?)(?![a-z])", re.I)
NOT_COVERED = "the power log does not cover this sample's time"


@dataclass(frozen=True)
class PowerLog:
    times: list[float]
    """Unix times, rising."""
    watts: list[float]

    def as_csv(self) -> str:
        rows = (f"{time!r},{watts!r}\n" for time, watts in zip(self.times, self.watts, strict=True))
        return "time,watts\n" + "".join(rows)

    def applied_to(self, sample: Sample) -> Sample:
        """The sample with this log's energy, which wins over RAPL's."""
        window = sample.window
        if window is None:
            return sample
        if window.start < self.times[0] or window.end > self.times[-1]:
            absent = {
                name: NOT_COVERED for name in energy_values(0, window) if name in sample.missing
            }
            return sample.model_copy(update={"missing": sample.missing | absent})
        times, watts = readings_between(self.times, self.watts, window.start, window.end)
        values = energy_values(trapezoid(times, watts), window)
        return sample.model_copy(
            update={
                "values": sample.values | values,
                "missing": {key: why for key, why in sample.missing.items() if key not in values},
                "facts": sample.facts | {SOURCE: self._description},
            }
        )

    @cached_property
    def _description(self) -> str:
        interval = median(later - earlier for earlier, later in pairwise(self.times))
        return f"a power meter's log, with a reading every {interval:.3g} s"


def read_power_log(path: Path) -> PowerLog:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read((LARGEST_LOG_MIB << 20) + 1)
        if len(text) > LARGEST_LOG_MIB << 20:
            raise ValueError(f"it is larger than the limit of {LARGEST_LOG_MIB} MiB")
        return parse_power_log(text)
    except OSError as error:
        raise InputError(f"power log {path}: cannot read it: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"power log {path}: it is not UTF-8. Save it as that") from None
    except ValueError as error:
        raise InputError(f"power log {path}: {error}") from None


def parse_power_log(text: str) -> PowerLog:
    """Lines may come in any order. Readings with one time stamp are averaged."""
    readings: defaultdict[float, list[float]] = defaultdict(list)
    heading: list[str] = []
    columns = (0, 1)
    for number, line in enumerate(text.splitlines(), 1):
        try:
            cells = _cells(line)
            if not cells or cells[0].startswith(("#", "sep=")):
                continue
            if not (readings or heading or any(cell[:1].isdigit() for cell in cells)):
                heading, columns = cells, _columns(cells)
            elif max(columns) < len(cells) <= max(2, len(heading)):
                readings[_time(cells[columns[0]])].append(_watts(cells[columns[1]]))
            else:
                raise ValueError(f"it has {len(cells)} column(s), not {max(2, len(heading))}")
        except (ValueError, csv.Error) as error:
            raise ValueError(f"line {number}: {error}") from None
    if len(readings) < 2:
        raise ValueError("it needs readings at two times at least")
    times = sorted(readings)
    return PowerLog(times, [fmean(readings[time]) for time in times])


def _cells(line: str) -> list[str]:
    separator = next((each for each in SEPARATORS if each in line), None)
    if separator is None:
        return line.rsplit(maxsplit=1)
    (row,) = csv.reader([line], delimiter=separator, skipinitialspace=True)
    cells = [cell.strip() for cell in row]
    # A spreadsheet pads each row to its widest.
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _columns(heading: list[str]) -> tuple[int, int]:
    """Those of the time and of the power."""
    times, powers = (
        [at for at, name in enumerate(heading) if kind.search(name)] for kind in HEADINGS
    )
    if len(times) == len(powers) == 1 and times != powers:
        columns = times[0], powers[0]
    elif len(heading) == 2:
        columns = 0, 1
    else:
        raise ValueError("its heading must name one column of time, and one of power or watts")
    if unit := OTHER_UNITS.search(heading[columns[1]]):
        raise ValueError(f"the power must be in watts, not {unit[0]}")
    return columns


def _number(cell: str) -> float:
    """A comma that did not end the cell is a decimal one."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def _time(cell: str) -> float:
    seconds = _number(cell)
    if seconds >= LATEST_SECONDS:
        raise ValueError(f"the time {cell[:LONGEST_ECHO]} must be in seconds, not a smaller unit")
    if seconds >= 0:
        return seconds
    try:
        return datetime.fromisoformat(cell).timestamp()
    except (ValueError, OverflowError):
        raise ValueError(
            f"{cell[:LONGEST_ECHO]!r} is neither Unix time nor ISO 8601, as in 2026-01-31T14:00:05"
        ) from None


def _watts(cell: str) -> float:
    watts = _number(cell.removesuffix("W"))
    if not 0 <= watts < 1e9:
        raise ValueError(f"{cell[:LONGEST_ECHO]!r} is not a number of watts")
    return watts
