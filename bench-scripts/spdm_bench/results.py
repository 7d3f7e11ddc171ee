"""The files of a run, in the format that docs/results.md describes."""

import json
import os
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from spdm_bench.counters import Device, LinkStatus, Traffic
from spdm_bench.errors import InputError
from spdm_bench.modes import MODES

FORMAT_VERSION = 4
READABLE_VERSIONS = (1, 2, 3, 4)
MANIFEST = "manifest.json"
SAMPLES = "samples.jsonl"
RAW = "raw"
COUNT = "count"
THROUGHPUT = "throughput"
# The units that a throughput can have, in MB/s.
RATE_UNITS = {"MB/s": 1, "Mbit/s": 1 / 8}


def _known_mode(name: str) -> str:
    if name not in MODES:
        raise ValueError(f"the modes are {', '.join(MODES)}")
    return name


ModeName = Annotated[str, AfterValidator(_known_mode)]
# These become parts of file names.
Name = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]*$")]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Metric(Record):
    name: Name
    unit: str
    better: Literal["higher", "lower"]
    plotted: bool = False
    title: str = ""
    """A heading, where the name would make a poor one."""

    @property
    def heading(self) -> str:
        title = self.title or self.name
        return title if self.unit == COUNT else f"{title}, {self.unit}"

    @property
    def is_throughput(self) -> bool:
        return self.name == THROUGHPUT and self.unit in RATE_UNITS


class GridPoint(Record):
    """Where a case lies among those that vary the medium and the request size."""

    medium: Name
    request_bytes: int = Field(gt=0)


class CaseInfo(Record):
    """All that a report needs to know of a case. Its first metric is its headline."""

    suite: Name
    name: Name
    description: str
    metrics: tuple[Metric, ...] = Field(min_length=1)
    point: GridPoint | None = None


class Chart(Record):
    """A figure with a panel for each of these metrics that has a value."""

    name: Name
    title: str
    panels: tuple[Name, ...]
    logarithmic: bool = True


class Layout(Record):
    """How to show a suite whose cases are steps, each with more than a headline to tell."""

    suite: Name
    tables: tuple[tuple[Name, ...], ...]
    """Each arm gets these tables of metrics, with the cases that have all of them."""
    charts: tuple[Chart, ...]


class Arm(Record):
    """What boots once in each round: a mode, with one variant of a sweep if it has algorithms."""

    mode: ModeName
    variant: str = ""
    cases: tuple[Name, ...]

    @property
    def name(self) -> str:
        return arm_name(self.mode, self.variant)


def arm_name(mode: str, variant: str) -> str:
    return f"{mode} {variant}" if variant else mode


class Manifest(Record):
    format_version: int = FORMAT_VERSION
    label: str
    started: datetime
    profile: str
    scale: float
    case_seconds: float
    repetitions: int = 1
    data_mib: int = 0
    modes: tuple[ModeName, ...] = Field(min_length=1)
    arms: tuple[Arm, ...]
    rounds: tuple[tuple[str, ...], ...]
    cases: tuple[CaseInfo, ...]
    layouts: tuple[Layout, ...] = ()
    settings: dict[str, bool | int | float | str]
    certificates: dict[str, dict[str, list[str]]] = {}
    seed: int
    accelerator: str
    accelerator_reason: str
    host: dict[str, int | str]
    project: dict[str, bool | str]
    versions: dict[str, dict[str, str]]
    binaries: str

    @property
    def variants(self) -> list[str]:
        """Those of a sweep, or none."""
        return list(dict.fromkeys(arm.variant for arm in self.arms if arm.variant))

    @property
    def planned(self) -> set[tuple[int, str, str]]:
        """The round, arm and case of each sample that a whole run has."""
        cases = {arm.name: arm.cases for arm in self.arms}
        boots = ((number, arm) for number, order in enumerate(self.rounds, 1) for arm in order)
        return {(number, arm, case) for number, arm in boots for case in cases[arm]}

    @model_validator(mode="before")
    @classmethod
    def _give_version_1_its_arms(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """It had no sweeps, and every case in every mode."""
        if fields.get("format_version") != 1:
            return fields
        try:
            cases = [case["name"] for case in fields["cases"]]
            return {"arms": [{"mode": mode, "cases": cases} for mode in fields["modes"]], **fields}
        except (KeyError, TypeError):
            raise ValueError("its modes or cases are missing or damaged") from None

    @model_validator(mode="after")
    def _check_rounds(self) -> Self:
        arms = {arm.name for arm in self.arms}
        if unknown := [name for order in self.rounds for name in order if name not in arms]:
            raise ValueError(f"rounds names {unknown[0]!r}, which is not among the arms")
        return self


class CipherRates(Record):
    """What each end's cipher manages alone, in MB/s, at a case's record size and direction."""

    record_bytes: int = Field(gt=0)
    guest: float = Field(gt=0)
    device: float = Field(gt=0)


class Sample(Record):
    """One case in one boot. A failed sample has an `error` and no values."""

    round: int
    mode: ModeName
    variant: str = ""
    suite: Name
    case: Name
    taken: datetime
    logs: str
    shared_run: str = ""
    """The program run that gave several cases their samples, and all of them these counters."""
    repetitions: int = Field(default=1, ge=1)
    error: str | None = None
    retries: tuple[str, ...] = ()
    """Why each earlier attempt failed."""
    values: dict[str, float] = {}
    missing: dict[str, str] = {}
    counters: dict[Device, LinkStatus] = {}
    traffic: dict[Device, Traffic] = {}
    cipher_rates: CipherRates | None = None

    @property
    def arm(self) -> str:
        return arm_name(self.mode, self.variant)


@dataclass(frozen=True)
class Run:
    manifest: Manifest
    samples: list[Sample]

    @property
    def planned(self) -> int:
        return len(self.manifest.planned)

    @property
    def failed(self) -> list[Sample]:
        return [sample for sample in self.samples if sample.error is not None]


RecordType = TypeVar("RecordType", bound=Record)


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def check_unused(self) -> None:
        if self.path.exists() and (not self.path.is_dir() or any(self.path.iterdir())):
            raise InputError(f"{self.path} already exists. Results are never overwritten")
        parent = next(folder for folder in self.path.absolute().parents if folder.exists())
        home = self.path if self.path.exists() else parent
        if not home.is_dir() or not os.access(home, os.W_OK):
            raise InputError(f"cannot create {self.path}: {home} is not a writable folder")

    def create(self, manifest: Manifest) -> Self:
        self.check_unused()
        self.path.mkdir(parents=True, exist_ok=True)
        # Exclusive, in case another run has claimed the folder since the check.
        with (self.path / MANIFEST).open("x", encoding="utf-8") as file:
            file.write(manifest.model_dump_json(indent=2) + "\n")
        (self.path / SAMPLES).touch()
        return self

    def append(self, sample: Sample) -> None:
        with (self.path / SAMPLES).open("a", encoding="utf-8") as file:
            file.write(sample.model_dump_json() + "\n")
            file.flush()
            os.fsync(file.fileno())

    def load(self) -> Run:
        for name in (MANIFEST, SAMPLES):
            if not (self.path / name).is_file():
                raise InputError(f"{self.path} is not a run's folder: it has no {name}")
        manifest = self._load_manifest()
        lines = _read(self.path / SAMPLES).split("\n")
        cases = {(case.suite, case.name) for case in manifest.cases}
        planned = manifest.planned
        samples: dict[tuple[int, str, str], Sample] = {}
        for number, line in enumerate(lines, 1):
            where = f"{self.path / SAMPLES}, line {number}"
            if not line.strip():
                continue
            try:
                sample = _parse(Sample, line, where)
            except InputError:
                # With no newline after it, it is one that a killed run did not finish writing.
                if number == len(lines):
                    break
                raise
            key = (sample.round, sample.arm, sample.case)
            if key not in planned or (sample.suite, sample.case) not in cases:
                raise InputError(f"{where}: this sample is not in the manifest's plan")
            if samples.setdefault(key, sample) is not sample:
                raise InputError(f"{where}: this sample repeats an earlier one")
        return Run(manifest, list(samples.values()))

    def _load_manifest(self) -> Manifest:
        path = self.path / MANIFEST
        content = _read(path)
        try:
            version = json.loads(content)["format_version"]
        except (ValueError, TypeError, KeyError, RecursionError):
            raise InputError(f"{path} is not a manifest: it has no format version") from None
        if version not in READABLE_VERSIONS:
            raise InputError(
                f"{path} has format version {version}; this spdm-bench reads 1 to {FORMAT_VERSION}"
            )
        return _parse(Manifest, content, str(path))


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _parse(model: type[RecordType], content: str, where: str) -> RecordType:
    try:
        return model.model_validate_json(content)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise InputError(": ".join(filter(None, [where, field, first["msg"]]))) from None
