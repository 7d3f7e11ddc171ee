"""Fetches and builds QEMU, the guest's kernel and its root file system, in a cache."""

from spdm_bench.build.debian import missing_packages
from spdm_bench.build.layout import cache_dir, is_debug
from spdm_bench.build.pipeline import (
    Artifacts,
    build_status,
    ensure_built,
    last_built,
)

__all__ = [
    "Artifacts",
    "build_status",
    "cache_dir",
    "ensure_built",
    "is_debug",
    "last_built",
    "missing_packages",
]
