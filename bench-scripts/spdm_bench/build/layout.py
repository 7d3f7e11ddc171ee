"""Where the build finds the project's files and keeps its own."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from platformdirs import user_cache_path

# A wheel carries the checkout's patches, C and guest files, in the same layout, in this folder.
_PACKAGED = Path(__file__).resolve().parents[1] / "project"
PROJECT = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).resolve().parents[3]

_inner_cache = ContextVar("inner_cache", default="")


def is_debug() -> bool:
    """Whether the kernel and QEMU are built with their sanitizers."""
    return bool(os.environ.get("SPDM_BENCH_DEBUG"))


def cache_dir() -> Path:
    cache = Path(os.environ.get("SPDM_BENCH_CACHE") or user_cache_path("spdm-bench")).resolve()
    return (cache / "debug" if is_debug() else cache) / _inner_cache.get()


@contextmanager
def inner_cache(name: str) -> Iterator[None]:
    """Build in a folder of the cache that has its own trees, stamps and lock."""
    token = _inner_cache.set(name)
    try:
        yield
    finally:
        _inner_cache.reset(token)


def source_tree(name: str) -> Path:
    return cache_dir() / "src" / name


def object_tree(name: str) -> Path:
    return cache_dir() / "obj" / name
