"""Turns what the user asked for into the boots and cases of a run, or refuses it."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from spdm_bench.choices import check_choice
from spdm_bench.errors import InputError
from spdm_bench.modes import MODES
from spdm_bench.settings import Settings
from spdm_bench.suites import DEFAULT_SUITES, SUITES
from spdm_bench.workload import Case

MOST_ROUNDS = 1000
SMALLEST_SCALE, LARGEST_SCALE = 0.1, 1000
LONGEST_LABEL = 200


@dataclass(frozen=True)
class Profile:
    description: str
    rounds: int
    case_seconds: float


PROFILES = {
    "smoke": Profile("shows that everything works; gives no intervals", rounds=1, case_seconds=1),
    "quick": Profile("a first comparison, with wide intervals", rounds=3, case_seconds=2),
}


@dataclass(frozen=True)
class Plan:
    label: str
    profile: str
    scale: float
    settings: Settings
    cases: tuple[Case, ...]
    modes: tuple[str, ...]
    rounds: tuple[tuple[str, ...], ...]
    """For each round, its modes in the order in which they boot."""

    @property
    def case_seconds(self) -> float:
        return PROFILES[self.profile].case_seconds * self.scale

    @property
    def boots(self) -> int:
        return len(self.rounds) * len(self.modes)

    @property
    def samples(self) -> int:
        return self.boots * len(self.cases)


def make_plan(
    settings: Settings,
    *,
    suites: Sequence[str] = (),
    cases: Sequence[str] = (),
    modes: Sequence[str] = (),
    profile: str = "quick",
    rounds: int | None = None,
    scale: float = 1,
    label: str = "",
) -> Plan:
    """Empty `suites`, `cases` and `modes` mean the defaults."""
    check_choice("profile", profile, PROFILES)
    chosen_modes = _in_order("mode", modes, list(MODES))
    if rounds is None:
        rounds = PROFILES[profile].rounds
    if not 1 <= rounds <= MOST_ROUNDS:
        raise InputError(f"--rounds must be from 1 to {MOST_ROUNDS}")
    if not SMALLEST_SCALE <= scale <= LARGEST_SCALE:
        raise InputError(f"--scale must be from {SMALLEST_SCALE} to {LARGEST_SCALE}")
    if len(label) > LONGEST_LABEL or not label.isprintable():
        raise InputError(f"--label must be one line of at most {LONGEST_LABEL} characters")
    return Plan(
        label=label,
        profile=profile,
        scale=scale,
        settings=settings,
        cases=_select_cases(suites, cases),
        modes=chosen_modes,
        rounds=balanced_orders(chosen_modes, rounds, settings.seed),
    )


def balanced_orders(modes: Sequence[str], rounds: int, seed: int) -> tuple[tuple[str, ...], ...]:
    """Rotate the modes, so that each takes each place equally often and drift favours none.

    Every second cycle of rotations is mirrored, which also evens out who follows whom.
    """
    first = random.Random(seed).sample(modes, len(modes))
    orders = []
    for number in range(rounds):
        cycle, shift = divmod(number, len(modes))
        order = first[shift:] + first[:shift]
        orders.append(tuple(reversed(order) if cycle % 2 else order))
    return tuple(orders)


def _select_cases(suites: Sequence[str], names: Sequence[str]) -> tuple[Case, ...]:
    if not suites and not names:
        suites = DEFAULT_SUITES
    available = {
        case.info.name: case
        for suite in _in_order("suite", suites, list(SUITES))
        for case in SUITES[suite].cases
    }
    return tuple(available[name] for name in _in_order("case", names, list(available)))


def _in_order(kind: str, names: Sequence[str], valid: Sequence[str]) -> tuple[str, ...]:
    """Return the named choices once each and in their usual order, or all when none is named."""
    chosen = {check_choice(kind, name, valid) for name in names}
    return tuple(name for name in valid if name in chosen or not chosen)
