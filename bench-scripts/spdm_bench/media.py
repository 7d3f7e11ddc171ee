"""The storage that the disk can stand for, as limits for QEMU's throttle."""

from dataclasses import dataclass

RAM = "ram"


@dataclass(frozen=True)
class Medium:
    """Limits on reads and writes together. 0 is no limit, as in QEMU."""

    megabytes_per_second: int = 0
    requests_per_second: int = 0

    @property
    def bytes_per_second(self) -> int:
        return self.megabytes_per_second * 10**6

    @property
    def description(self) -> str:
        if not self.megabytes_per_second:
            return "no limit"
        return (
            f"{self.megabytes_per_second:,} MB/s, and {self.requests_per_second:,} IOPS "
            "in the small random cases"
        )


MEDIA = {
    RAM: Medium(),
    "nvme": Medium(3500, 500_000),
    "ssd": Medium(550, 90_000),
    "hdd": Medium(150, 120),
}
