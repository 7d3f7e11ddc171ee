"""`spdm-bench trace`."""

import tempfile
import time
from pathlib import Path
from typing import cast

from rich.console import Console

from spdm_bench.build import ensure_built
from spdm_bench.choices import check_choice
from spdm_bench.commands.run import new_folder_name
from spdm_bench.counters import Device
from spdm_bench.credentials import check_machine_credentials
from spdm_bench.errors import BenchError, InputError
from spdm_bench.machine.memory_files import check_memory
from spdm_bench.results import RunFolder
from spdm_bench.settings import Settings
from spdm_bench.trace.capture import write_keys, write_pcap
from spdm_bench.trace.decoder import decode
from spdm_bench.trace.guest import DEVICES, record
from spdm_bench.trace.ladder import print_ladder
from spdm_bench.trace.page import write_page

PAGE, CAPTURE, KEYS = "trace.html", "bus.pcap", "keys.json"


def trace_device(name: str, settings: Settings, out: Path | None, console: Console) -> None:
    device = cast(Device, check_choice("device", name, DEVICES))
    if settings.rng_responder:
        raise InputError(
            "trace cannot be used with rng_responder: an outside responder keeps its keys"
        )
    RunFolder(out or new_folder_name()).check_unused()
    check_memory(settings)
    check_machine_credentials(settings)
    artifacts = ensure_built(console, guest=settings.guest)
    with tempfile.TemporaryDirectory() as work, console.status("Booting a guest"):
        recording, failure = record(artifacts, settings, device, Path(work))
    if not recording.packets:
        raise BenchError(failure or f"the {device} saw no SPDM message")

    messages = decode(recording.packets, device)
    folder = out or new_folder_name()
    folder.mkdir(parents=True, exist_ok=True)
    # Written before anything is printed, so that `| head` cannot cost the files.
    write_page(messages, device, failure, folder / PAGE)
    write_pcap(recording.packets, time.time_ns() - time.monotonic_ns(), folder / CAPTURE)
    write_keys(recording, folder / KEYS)

    print_ladder(messages, device, console)
    console.print(f"\n{len(messages)} messages, {sum(m.encrypted for m in messages)} encrypted.")
    for label, file in (("Page:", PAGE), ("Capture:", CAPTURE), ("Keys:", KEYS)):
        console.print(f"{label:<9}{folder / file}", soft_wrap=True)
    if failure:
        raise BenchError(failure)
