"""Downloads from Debian through a private apt state. apt verifies every file."""

import os
import subprocess
from pathlib import Path
from urllib.parse import unquote

from spdm_bench.build.layout import cache_dir
from spdm_bench.build.steps import Job, Result, Step, made
from spdm_bench.build.trees import file_sha256
from spdm_bench.errors import BenchError

SUITE = "trixie"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def _output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def missing_packages() -> list[str]:
    """The host packages that the build needs and the machine lacks."""
    wanted = Path(__file__).with_name("debian-packages.txt").read_text().split()
    states = _output("dpkg-query", "-W", "-f", "${Package} ${db:Status-Status}\n").splitlines()
    return [package for package in wanted if f"{package} installed" not in states]


def _mirror() -> str:
    mirrors = (
        os.environ.get("SPDM_BENCH_MIRROR")
        or _output("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian")
    ).split()
    if not mirrors:
        raise BenchError("apt knows no Debian mirror: run apt-get update, or set SPDM_BENCH_MIRROR")
    return mirrors[0]


def _state() -> Path:
    return cache_dir() / "apt"


def _apt_get(job: Job, *arguments: str, cwd: Path | None = None) -> None:
    job.run("apt-get", "-q", "-y", "-c", _state() / "apt.conf", *arguments, cwd=cwd)


def update_index(job: Job) -> None:
    state = _state()
    for folder in ("lists/partial", "cache/archives/partial", "empty"):
        (state / folder).mkdir(parents=True, exist_ok=True)
    (state / "status").touch()
    mirror = _mirror()
    (state / "sources.list").write_text(
        f"deb [signed-by={KEYRING} arch=amd64 target=Packages] {mirror} {SUITE} main\n"
        f"deb-src [signed-by={KEYRING} target=Sources] {mirror} {SUITE} main\n"
    )
    # The system's settings (a proxy, say) still apply, but its state and its hooks do not.
    (state / "apt.conf").write_text(
        f'Dir::State "{state}";\n'
        f'Dir::State::status "{state}/status";\n'
        f'Dir::Cache "{state}/cache";\n'
        'Dir::Cache::pkgcache "pkgcache.bin";\n'
        'Dir::Cache::srcpkgcache "srcpkgcache.bin";\n'
        f'Dir::Etc::sourcelist "{state}/sources.list";\n'
        f'Dir::Etc::sourceparts "{state}/empty";\n'
        f'Dir::Etc::preferences "{state}/empty/preferences";\n'
        f'Dir::Etc::preferencesparts "{state}/empty";\n'
        'APT::Default-Release "";\n'
        'APT::Sandbox::User "root";\n'
        'APT::Update::Error-Mode "any";\n'
        'Acquire::Retries "3";\n'
        "#clear APT::Update::Pre-Invoke;\n"
        "#clear APT::Update::Post-Invoke;\n"
        "#clear APT::Update::Post-Invoke-Success;\n"
    )
    _apt_get(job, "update")


def download_source(job: Job, package: str, folder: Path) -> tuple[Path, Path]:
    """Fetch a source package's upstream archive and Debian's additions to it."""
    update_index(job)
    # The two parts are asked for by name because mirrors do not always keep the .dsc.
    for part in ("--tar-only", "--diff-only"):
        _apt_get(job, "source", "--download-only", "--only-source", part, package, cwd=folder)
    return next(folder.glob("*.orig.tar.*")), next(folder.glob("*.debian.tar.*"))


def download_binaries(
    job: Job, packages: tuple[str, ...], folder: Path, *, dependencies: bool = False
) -> list[Path]:
    update_index(job)
    if dependencies:
        options = ("--download-only", "--no-install-recommends", f"-oDir::Cache::archives={folder}")
        _apt_get(job, "install", *options, *packages)
    else:
        _apt_get(job, "download", *packages, cwd=folder)
    return sorted(folder.glob("*.deb"))


def describe_binary(archive: Path) -> tuple[str, dict[str, str]]:
    """A package's name, and its entry for the manifest."""
    name, version, _ = unquote(archive.name).split("_")
    return name, {
        "version": version,
        "sha256": file_sha256(archive),
        "origin": f"Debian {SUITE} package {name}",
    }


def unpack_step(name: str, title: str, packages: tuple[str, ...], *, dependencies: bool) -> Step:
    """A step that unpacks binary packages into one tree, running none of their scripts."""

    def unpack(job: Job) -> Result:
        tree = job.products / "tree"
        archives = download_binaries(job, packages, job.scratch, dependencies=dependencies)
        versions = dict(describe_binary(archive) for archive in archives)
        for archive in archives:
            job.run("dpkg-deb", "--extract", archive, tree)
        return made(tree, versions=versions)

    return Step(name, title, (SUITE, *packages), unpack, downloads=True)
