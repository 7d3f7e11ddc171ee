"""Where the build finds the project's files and keeps its own."""

import os
from pathlib import Path

from platformdirs import user_cache_path

PROJECT = Path(__file__).resolve().parents[3]


def cache_dir() -> Path:
    return Path(os.environ.get("SPDM_BENCH_CACHE") or user_cache_path("spdm-bench")).resolve()


def source_tree(name: str) -> Path:
    return cache_dir() / "src" / name


def object_tree(name: str) -> Path:
    return cache_dir() / "obj" / name
