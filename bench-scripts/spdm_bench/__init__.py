"""Measures what SPDM device authentication and bus encryption cost."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spdm_bench.api import LoadedRun

__all__ = ["load_run"]


def load_run(path: str | PathLike[str]) -> "LoadedRun":
    """Read a run's folder. The result has `manifest`, `samples` and `summary`.

    Raises spdm_bench.errors.InputError if the folder is not a readable run.
    """
    # Here, so that no command pays for NumPy and SciPy by importing the package.
    from spdm_bench.api import LoadedRun, read_run

    return LoadedRun(read_run(Path(path).expanduser()))
