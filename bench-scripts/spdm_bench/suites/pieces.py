"""Cuts a long sample into short pieces, which alternate with the other modes' pieces."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean

from spdm_bench.results.counters import Traffic
from spdm_bench.suites.case import Measurement, Trial

LONGEST_PIECE_SECONDS = 2


def in_pieces(measure: Callable[[Trial], Measurement], trial: Trial) -> Measurement:
    """Turns are short already, so a sample in turns stays whole."""
    count = 1 if trial.in_turns else math.ceil(trial.seconds / LONGEST_PIECE_SECONDS)
    return repeated(measure, replace(trial, seconds=trial.seconds / count), count)


def repeated(measure: Callable[[Trial], Measurement], trial: Trial, count: int) -> Measurement:
    """The mean of several runs, between which the other modes take theirs."""
    pieces = []
    for number in range(1, count + 1):
        if number > 1:
            trial.give_way()
        pieces.append(measure(replace(trial, piece=number)))
    return _joined(pieces)


def _joined(pieces: Sequence[Measurement]) -> Measurement:
    """A value that one piece lacks is absent: a mean of the others might be biased."""

    def mean(metric: str) -> float | None:
        values = [value for piece in pieces if (value := piece.values[metric]) is not None]
        return fmean(values) if len(values) == len(pieces) else None

    first = pieces[0]
    return replace(
        first,
        values={metric: mean(metric) for metric in first.values},
        traffic={d: Traffic.total(piece.traffic[d] for piece in pieces) for d in first.traffic},
        reasons={metric: why for piece in pieces for metric, why in piece.reasons.items()},
        repetitions=sum(piece.repetitions for piece in pieces),
    )
