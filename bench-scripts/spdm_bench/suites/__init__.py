"""The workloads. Each suite is a module with its commands, its parser and its metrics."""

from spdm_bench.suites import disk, handshake, media, net

SUITES = {suite.name: suite for suite in (disk.SUITE, net.SUITE, handshake.SUITE, media.SUITE)}
DEFAULT_SUITES = ("disk", "net")
