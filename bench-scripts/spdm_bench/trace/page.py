"""trace.html: one file, without scripts, that needs nothing beside it."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from spdm_bench.counters import Device
from spdm_bench.trace.decoder import Message
from spdm_bench.trace.purposes import PURPOSES

DEVICE_NAMES: dict[Device, str] = {"rng": "random number generator", "disk": "disk", "nic": "NIC"}


def write_page(
    messages: Sequence[Message], device: Device, failure: str | None, path: Path
) -> None:
    environment = Environment(
        loader=PackageLoader("spdm_bench.trace", "."), autoescape=True, undefined=StrictUndefined
    )
    page = environment.get_template("page.html.jinja").render(
        messages=messages, device=DEVICE_NAMES[device], failure=failure, purposes=PURPOSES
    )
    with path.open("x", encoding="utf-8") as file:
        file.write(page)
