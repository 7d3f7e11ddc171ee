"""What the two ends of a link report about their SPDM sessions."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

Device = Literal["disk", "nic", "rng"]

COUNTER_NAMES = (
    "handshakes",
    "key_updates",
    "records_sealed",
    "records_opened",
    "bytes_sealed",
    "bytes_opened",
    "failures",
)


class EndStatus(BaseModel):
    """One end's state and counters. The defaults describe an end with SPDM off."""

    model_config = ConfigDict(frozen=True)

    state: str = "off"
    data_path: str = "off"
    cipher: str = ""
    last_error: str = ""
    handshakes: int = 0
    key_updates: int = 0
    records_sealed: int = 0
    records_opened: int = 0
    bytes_sealed: int = 0
    bytes_opened: int = 0
    failures: int = 0

    @classmethod
    def from_qmp(cls, status: Mapping[str, object]) -> Self:
        return cls.model_validate({key.replace("-", "_"): value for key, value in status.items()})

    @classmethod
    def from_sysfs(cls, text: str) -> Self:
        """Parse the output of the guest's `driver-status`."""
        lines = (line.removeprefix("counters/").partition(":") for line in text.splitlines())
        return cls.model_validate({name: value for name, _, value in lines})

    def since(self, earlier: Self) -> Self:
        """Return this state with what each counter has gained."""
        gains = {name: getattr(self, name) - getattr(earlier, name) for name in COUNTER_NAMES}
        return self.model_copy(update=gains)


class LinkStatus(BaseModel):
    model_config = ConfigDict(frozen=True)

    driver: EndStatus
    device: EndStatus

    def since(self, earlier: "LinkStatus") -> "LinkStatus":
        return LinkStatus(
            driver=self.driver.since(earlier.driver), device=self.device.since(earlier.device)
        )
