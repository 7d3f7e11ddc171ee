"""The storage that the disk can stand for, as limits for QEMU's throttle."""

from dataclasses import dataclass

RAM = "ram"
SIZE_UNITS = {"MiB": 1 << 20, "KiB": 1 << 10, "B": 1}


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


def size_text(size: int) -> str:
    """A request's size, in the largest binary unit that divides it."""
    unit, of = next((unit, of) for unit, of in SIZE_UNITS.items() if size % of == 0)
    return f"{size // of} {unit}"
