"""The C that both ends compile."""

from pathlib import Path

from spdm_bench.build import trees
from spdm_bench.build.layout import PROJECT, source_tree

PROTOCOL = PROJECT / "protocol"


def mirror_with_shared_code(source: Path, target: Path, **links: Path) -> None:
    """Copy `source` to `target`, beside the folders that protocol/sources.mk expects."""
    trees.mirror(PROTOCOL, source_tree("protocol"))
    shared = {name: source_tree(name) for name in ("protocol", "libspdm", "mbedtls")}
    trees.mirror(source, target, shared | links)
