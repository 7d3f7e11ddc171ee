"""Refuses a name that is not one of the valid ones."""

import difflib
from collections.abc import Collection

from spdm_bench.errors import InputError

LONGEST_ECHO = 60


def check_choice(kind: str, name: str, valid: Collection[str]) -> str:
    """Return `name`, or raise an InputError that lists the choices and the nearest one."""
    if name in valid:
        return name
    shown = name[:LONGEST_ECHO]
    nearest = difflib.get_close_matches(shown, valid, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise InputError(f"unknown {kind} {shown!r}.{hint} Choose from: {', '.join(valid)}")
