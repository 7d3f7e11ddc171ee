"""The download cases, by direction and size."""

from spdm_bench.paper.measured import Measured, Series, geometric
from spdm_bench.results import THROUGHPUT, CaseInfo

PREFIX = "download-"
DIRECTIONS = ("receive", "send")
SIZES = ("5k", "10k", "50k", "100k", "500k", "1m", "5m", "10m", "50m", "100m")
# The paper finds the loss steady "for files larger than 500kB".
SIZE_CLASSES = {"small": SIZES[:2], "large": SIZES[5:]}


def case_name(direction: str, size: str) -> str:
    return f"{PREFIX}{direction}-{size}"


def is_download(case: CaseInfo) -> bool:
    return case.suite == "net" and case.name.startswith(PREFIX)


def size_bytes(size: str) -> int:
    return int(size[:-1]) << {"k": 10, "m": 20}[size[-1]]


def class_ratio(measured: Measured, direction: str, size_class: str, mode: str) -> Series:
    """Each round's geometric mean, over the sizes of the class, of the share of the baseline."""
    cases = (case_name(direction, size) for size in SIZE_CLASSES[size_class])
    return geometric([measured.ratio(case, THROUGHPUT, mode) for case in cases])
