"""`spdm-bench doctor`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from rich.console import Console
from rich.table import Table
from rich.text import Text

from spdm_bench.build import build_status, cache_dir, last_built, missing_packages
from spdm_bench.errors import BenchError, InputError
from spdm_bench.machine.accelerator import try_kvm
from spdm_bench.machine.memory_files import check_memory
from spdm_bench.provenance import describe_host
from spdm_bench.settings import Settings

STYLES = {"ok": "green", "note": "yellow", "problem": "red"}


@dataclass(frozen=True)
class Finding:
    verdict: Literal["ok", "note", "problem"]
    subject: str
    detail: str


def examine(console: Console) -> None:
    with console.status("Examining this machine"):
        findings = [_packages(), *_host(), _build(), _accelerator()]
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for finding in findings:
        table.add_row(
            Text(finding.verdict, STYLES[finding.verdict]), finding.subject, finding.detail
        )
    console.print(table)
    if problems := [finding.subject for finding in findings if finding.verdict == "problem"]:
        raise BenchError(f"this machine cannot run benchmarks yet: see {' and '.join(problems)}")


def _packages() -> Finding:
    if missing := missing_packages():
        return Finding("problem", "packages", f"run: sudo apt-get install {' '.join(missing)}")
    return Finding("ok", "packages", "all installed")


def _host() -> Iterator[Finding]:
    host = describe_host()
    if host["cpus"] == 1:
        yield Finding("note", "CPUs", "one only: the guest, QEMU and the servers compete for it")
    else:
        yield Finding("ok", "CPUs", f"{host['cpus']} of {host['cpu']}")
    try:
        check_memory(Settings())
        yield Finding("ok", "memory", f"{host['memory_mib']:,} MiB")
    except InputError as error:
        yield Finding("problem", "memory", str(error))


def _build() -> Finding:
    if stale := [step for step, current in build_status().items() if not current]:
        return Finding("note", "build", f"`spdm-bench build` has to make: {', '.join(stale)}")
    return Finding("ok", "build", f"up to date in {cache_dir()}")


def _accelerator() -> Finding:
    artifacts = last_built()
    if artifacts is None:
        return Finding("note", "accelerator", "unknown until there is a guest to try KVM with")
    verdict = try_kvm(artifacts, retry_failure=True)
    if verdict.works:
        return Finding("ok", "accelerator", f"KVM: {verdict.reason}")
    return Finding("note", "accelerator", f"TCG, which is slower: {verdict.reason}")
