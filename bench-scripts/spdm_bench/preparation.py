"""Readies this machine for a plan: the checks, the build and the choice of accelerator."""

from dataclasses import dataclass, replace
from functools import partial

from rich.console import Console

from spdm_bench.build import ensure_built
from spdm_bench.credentials import check_machine_credentials
from spdm_bench.machine import Machine
from spdm_bench.machine.accelerator import resolve_platform
from spdm_bench.machine.memory_files import check_memory
from spdm_bench.plan import Plan
from spdm_bench.provenance import make_manifest
from spdm_bench.results import Manifest
from spdm_bench.runner import Machines


@dataclass(frozen=True)
class Prepared:
    plan: Plan
    """With no `auto` left in its settings."""
    manifest: Manifest
    machines: Machines


def check_host(plan: Plan) -> None:
    check_memory(plan.settings)
    for settings in plan.settings_by_variant.values():
        check_machine_credentials(settings)


def prepare(plan: Plan, console: Console) -> Prepared:
    artifacts = ensure_built(console)
    with console.status("Choosing the accelerator"):
        settings, reason = resolve_platform(artifacts, plan.settings)
    plan = replace(plan, settings=settings)
    by_variant = plan.settings_by_arm_variant
    machines = {name: partial(Machine, artifacts, each) for name, each in by_variant.items()}
    return Prepared(plan, make_manifest(plan, artifacts, reason), machines)
