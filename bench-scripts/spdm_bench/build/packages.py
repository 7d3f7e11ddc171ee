"""The host's own Debian packages. Installing them is all that needs root."""

import platform
import subprocess
from collections.abc import Iterable
from pathlib import Path

from spdm_bench.errors import BenchError


def _listed(name: str) -> tuple[str, ...]:
    return tuple(Path(__file__).with_name(name).read_text().split())


FOR_THE_BUILD = _listed("debian-packages.txt")
FOR_EXTRA_SUITES = _listed("extra-packages.txt")
FOR_HOST_PROGRAMS = ("build-essential", "bzip2", "libssl-dev", "openssl")


def is_debian_like() -> bool:
    release = platform.freedesktop_os_release()
    return "debian" in (release["ID"], *release.get("ID_LIKE", "").split())


def missing_packages(wanted: Iterable[str] = FOR_THE_BUILD) -> list[str]:
    """Nothing on another family of distributions, whose packages have other names."""
    if not is_debian_like():
        return []
    query = ("dpkg-query", "-W", "-f", "${Package} ${db:Status-Status}\n")
    states = subprocess.check_output(query, text=True).splitlines()
    return [package for package in wanted if f"{package} installed" not in states]


def install_command(packages: Iterable[str]) -> str:
    return f"sudo apt-get install --no-install-recommends {' '.join(packages)}"


def check_packages(wanted: Iterable[str]) -> None:
    if missing := missing_packages(dict.fromkeys(wanted)):
        raise BenchError(f"the build needs more packages. Run: {install_command(missing)}")
