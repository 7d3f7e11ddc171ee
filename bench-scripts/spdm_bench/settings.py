"""What `--set KEY=VALUE` can change. Within a run, every mode gets the same settings."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from spdm_bench.choices import LONGEST_ECHO, check_choice
from spdm_bench.errors import InputError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    guest_cpus: int = Field(default=1, ge=1, le=16, description="virtual CPUs")
    memory_mib: int = Field(default=512, ge=256, le=65536, description="guest memory in MiB")
    accelerator: Literal["auto", "kvm", "tcg"] = Field(
        default="auto", description="auto is kvm where a trial boot works, else tcg"
    )
    cpu_model: str = Field(
        default="auto",
        max_length=200,
        pattern=r"^\w[\w.-]*(,[+-][\w.-]+)*$",
        description="QEMU's CPU model, then any ,+flag or ,-flag; auto suits the accelerator",
    )
    # The limits of queues and depth are the SPDM driver's, so that every mode can have them.
    disk_queues: int = Field(
        default=1, ge=1, le=4, description="virtio-blk queues, each with its own SPDM session"
    )
    disk_size_mib: int = Field(
        default=256, ge=16, le=65536, description="size in MiB of the disk, kept in host RAM"
    )
    queue_depth: int = Field(
        default=1, ge=1, le=64, description="fio's requests in flight: psync at 1, libaio above"
    )
    nic_offloads: Literal["on", "off"] = Field(
        default="on", description="the NIC's checksum and segmentation offloads"
    )
    seed: int = Field(
        default=1, ge=0, le=2**31 - 1, description="decides the order of modes and fio's offsets"
    )
    boot_timeout: float = Field(
        default=60, ge=0.1, le=3600, description="seconds that a boot may take"
    )
    case_timeout: float = Field(
        default=45, ge=0.1, le=3600, description="seconds that a case may overrun its duration"
    )

    @model_validator(mode="after")
    def _check_queues(self) -> Self:
        if self.disk_queues > self.guest_cpus:
            raise ValueError(
                f"disk_queues={self.disk_queues} needs guest_cpus={self.disk_queues} or more, "
                "because Linux uses at most one queue per CPU"
            )
        return self


def parse_settings(assignments: Iterable[str]) -> Settings:
    """Apply KEY=VALUE texts to the defaults. The last value given for a key wins."""
    values = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        check_choice("setting", key, Settings.model_fields)
        if not equals:
            raise InputError(f"setting {key} needs a value: write --set {key}=VALUE")
        values[key] = value
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        if not first["loc"]:
            raise InputError(str(first["ctx"]["error"])) from None
        key = str(first["loc"][0])
        raise InputError(
            f"bad value {values[key][:LONGEST_ECHO]!r} for {key} "
            f"({Settings.model_fields[key].description}). {first['msg']}"
        ) from None
