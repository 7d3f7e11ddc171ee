"""The two or three sentences with which a report opens. The worst result comes first."""

from collections import Counter
from collections.abc import Sequence

from spdm_bench.analysis.series import PARITY, Position
from spdm_bench.analysis.summary import Row
from spdm_bench.config.media import RAM
from spdm_bench.config.modes import BASELINE, MODES, STANDALONE
from spdm_bench.report.number_text import interval_text, number, percent
from spdm_bench.report.wording import (
    counted,
    link_models,
    listed,
    metric_name,
    own_baselines,
    unit_text,
)
from spdm_bench.results import PAST_SATURATION, Run

THE_BASELINE = "the baseline, which is the same guest with SPDM off"
INTERVAL = "95% interval: "
# What can be said of a comparison, of one and of several, in the order in which it is said.
WORSE = ("is clearly worse than the baseline", "are clearly worse than the baseline")
OUT_OF_REACH = ("is a load that was not reached", "are loads that were not reached")
ZERO = ("has a value of zero and so no ratio", "have a value of zero and so no ratio")
UNCLEAR = ("shows no clear difference", "show no clear difference")
ONE_ROUND = tuple(
    f"{verb} one round only, which cannot tell a cost from noise" for verb in ("has", "have")
)
BETTER = ("is clearly better than the baseline", "are clearly better than the baseline")
UNPAIRED = ("could not be made", "could not be made")
OUTCOMES = (WORSE, OUT_OF_REACH, ZERO, UNCLEAR, ONE_ROUND, BETTER, UNPAIRED)


def answer(run: Run, rows: Sequence[Row]) -> str:
    measured = [row for row in rows if row.is_headline and row.mean]
    if not measured:
        return (
            f"This run has no result. Of {counted(run.planned, 'planned sample')}, "
            f"{len(run.samples)} ran and {len(run.failed)} failed."
        )
    comparisons = _comparisons(rows)
    rankable = [row for row in comparisons if row.ratio or _stalled(row)]
    ranked = sorted(_always_reached(run, rankable) or rankable, key=_speed)
    if not ranked:
        opening = f"This run has no ratio to {THE_BASELINE}, so it does not show what SPDM costs."
        caveats = _caveats(run, measured)
        sentences = (
            opening * (run.manifest.modes != (STANDALONE,)),
            _spread(measured),
            caveats and f"It was measured {caveats}.",
        )
        return " ".join(filter(None, sentences))
    alone = [row for row in measured if not row.has_baseline or _is_alone(row)]
    middle = _spread(alone, " other") if len(alone) > len(comparisons) else _beside_worst(ranked)
    return " ".join(filter(None, [_worst(run, ranked), middle, _tally(run, comparisons)]))


def _comparisons(rows: Sequence[Row]) -> list[Row]:
    """A mode that protects nothing says nothing of SPDM's cost, and counts only if alone."""
    at_stake = {row.case.name for row in rows if row.is_headline and not row.is_past_saturation}
    compared = [
        row
        for row in rows
        if row.is_headline and row.has_baseline and not row.is_baseline
        if row.case.name in at_stake and not _is_alone(row)
    ]
    return [row for row in compared if MODES[row.mode].has_cipher] or compared


def _always_reached(run: Run, rows: Sequence[Row]) -> list[Row]:
    """Only the fastest rounds reach a rising load's last steps, so their ratios are biased."""
    missed = {(of.case, of.mode) for of in run.samples if PAST_SATURATION in of.missing.values()}
    return [
        row for row in rows if not missed & {(row.case.name, row.mode), (row.case.name, BASELINE)}
    ]


def _is_alone(row: Row) -> bool:
    return row.case.standalone and row.mode != STANDALONE


def _stalled(row: Row) -> bool:
    """A rate of zero has no ratio, and must not drop out of the ranking for that."""
    is_rate = row.metric.better == "higher"
    return is_rate and bool(row.pairs) and all(own == 0 < other for own, other in row.pairs)


def _speed(row: Row) -> float:
    if row.ratio is None:
        return 0
    return row.ratio.value if row.metric.better == "higher" else 1 / row.ratio.value


def _worst(run: Run, ranked: Sequence[Row]) -> str:
    row, which = ranked[0], "worst" if len(ranked) > 1 else "only"
    doubt = ", which is no clear difference" if _outcome(row) == UNCLEAR else ""
    own = f"the baseline, which is {own_baselines(run.manifest)}"
    baseline = own if row.mode == STANDALONE else THE_BASELINE
    return (
        f"Against {baseline}, the {which} ratio is in {_place(row)} ({row.case.description}): "
        f"{_mode(row)} had {_share(row, INTERVAL)}{doubt}."
    )


def _beside_worst(ranked: Sequence[Row]) -> str:
    """The worst loss that is not in doubt, or else the range of the first mode that has one."""
    clear = next((row for row in ranked if _outcome(row) == WORSE), None)
    if clear and _outcome(ranked[0]) == UNCLEAR:
        return f"The worst clear loss is in {_place(clear)}: {_mode(clear)} had {_share(clear)}."
    mode = next(mode for mode in MODES if any(row.mode == mode for row in ranked))
    own = [row for row in ranked if row.mode == mode]
    worst, best = (f"{_share(row)} in {_place(row)}" for row in (own[0], own[-1]))
    if own[0] is ranked[0]:
        return f"Its best result was {best}." if len(own) > 1 else ""
    name = _mode(own[0]).capitalize()
    return f"{name} ranged from {worst} to {best}." if len(own) > 1 else f"{name} had {worst}."


def _spread(rows: Sequence[Row], other: str = "") -> str:
    """Of the metric that most of `rows` have."""
    ((metric, _),) = Counter(row.metric for row in rows).most_common(1)
    own = [(row.mean, row) for row in rows if row.metric == metric and row.mean]
    own.sort(key=lambda each: each[0].value, reverse=metric.better == "lower")
    worst, best = (
        f"{number(mean.value)} {unit_text(metric)}".rstrip()
        + f"{interval_text(mean, 1, label)} in {_place(row)}"
        + ("" if row.case.standalone or row.mode == STANDALONE else f" and {_mode(row)}")
        for (mean, row), label in ((own[0], "" if other else INTERVAL), (own[-1], ""))
    )
    name = f"mean {metric_name(metric).removeprefix('mean ')}"
    if len(own) == 1:
        return f"The {name} was {worst}."
    return f"Over {len(own)}{other} results, the {name} ran from {worst} to {best}."


def _tally(run: Run, comparisons: Sequence[Row]) -> str:
    found = Counter(map(_outcome, comparisons))
    parts = [f"{found[each]} {each[found[each] > 1]}" for each in OUTCOMES if found[each]]
    caveats = _caveats(run, comparisons)
    how, total = f", measured {caveats}," if caveats else "", len(comparisons)
    if len(found) > 1:
        return f"Of {total} comparisons{how or ','} {listed(parts)}."
    subject = f"All {total} comparisons" if total > 1 else "The one comparison"
    return f"{subject}{how} {next(iter(found))[total > 1]}."


def _outcome(row: Row) -> tuple[str, ...]:
    if row.ratio is None:
        return ZERO if row.pairs else OUT_OF_REACH if row.is_past_saturation else UNPAIRED
    if row.ratio.interval is None:
        return ONE_ROUND
    if PARITY.locate(row.ratio.interval) is Position.UNCLEAR:
        return UNCLEAR
    return WORSE if _speed(row) < 1 else BETTER


def _caveats(run: Run, rows: Sequence[Row]) -> str:
    manifest = run.manifest
    usual = str(manifest.settings.get("medium", RAM)).split(",")
    media = {of for row in rows for of in ([row.case.point.medium] if row.case.point else usual)}
    applies = {
        "with an emulated guest CPU": manifest.accelerator == "tcg",
        f"{'partly ' * (RAM in media)}on a modelled drive": media != {RAM},
        "with a modelled link or responder": bool(link_models(manifest)),
        "in an incomplete run": len(run.samples) < run.planned,
        f"without {counted(len(run.failed), 'sample')} that failed": bool(run.failed),
    }
    return listed([text for text in applies if applies[text]])


def _share(row: Row, label: str = "") -> str:
    name = metric_name(row.metric)
    if row.ratio is None:
        return f"no {name} at all"
    value = row.ratio.value
    if row.metric.better == "higher":
        return f"{percent(value)} of the {name}{interval_text(row.ratio, 100, label)}"
    return f"{number(value)} times the {name}{interval_text(row.ratio, 1, label)}"


def _place(row: Row) -> str:
    return f"case {row.case.name}" + (f" with {row.variant}" if row.variant else "")


def _mode(row: Row) -> str:
    mode = MODES[row.mode]
    if row.mode == STANDALONE:
        return "it"
    if mode.has_engine:
        return f"mode {row.mode} (a model of hardware)"
    return (
        f"mode {row.mode}" if mode.has_cipher or mode.is_off else f"the unprotected mode {row.mode}"
    )
