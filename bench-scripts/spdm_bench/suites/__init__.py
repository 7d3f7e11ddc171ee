"""The workloads. Each suite is one module with its commands, its parser and its metrics."""

from spdm_bench.suites import disk, net

SUITES = {suite.name: suite for suite in (disk.SUITE, net.SUITE)}
DEFAULT_SUITES = ("disk", "net")
