"""Numbers and sentences that the terminal, the figures and the page share."""

from collections import defaultdict
from collections.abc import Sequence

from spdm_bench.analysis.precision import blurred
from spdm_bench.analysis.stability import LARGEST_VARIATION, unstable_results
from spdm_bench.analysis.statistics import Estimate
from spdm_bench.analysis.summary import Row
from spdm_bench.config.assignments import as_text
from spdm_bench.config.links import LINKS, MMIO
from spdm_bench.config.media import RAM, medium_text
from spdm_bench.config.modes import MODES, OFFLOAD, STANDALONE, UNPROTECTED, UNSEALED
from spdm_bench.config.settings import ENGINE_SETTINGS
from spdm_bench.config.settings.method import SEPARATE
from spdm_bench.report.number_text import value_text
from spdm_bench.results import COUNT, LATE_RESPONSE, NO_ACCELERATOR, Manifest, Metric, Run, Sample

# For a unit that has a prefix: its base, and its size in that.
BASE_UNITS = {"us": ("s", 1e-6), "ms": ("s", 1e-3)}
PREFIXES = {"G": 1e9, "M": 1e6, "k": 1e3, "": 1, "m": 1e-3, "µ": 1e-6, "n": 1e-9}
MOST_NAMED_CASES = 12
EMULATED = (
    "The guest's CPU was emulated (TCG), which slows some of its work far more than the "
    "rest, so these costs do not carry over to real hardware."
)
BOUND = (
    "The serial bound is the throughput that a mode would have if each byte took the baseline's "
    "time, and then the time of the guest's cipher and the device's, each measured alone. "
    "Stages that overlap can beat it, but not the pipeline bound: the slowest of those three, "
    "given the queues and the host's cores."
)
MODELLED = f"Every medium but {RAM} is a model, not a real drive."


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def unit_text(metric: Metric) -> str:
    """A count has none: its metric says what is counted."""
    return {COUNT: "", "us": "µs", "1/s": "per second"}.get(metric.unit, metric.unit)


def metric_name(metric: Metric) -> str:
    """For a sentence. A title that only tells it from its neighbours goes after its name."""
    name = metric.name.replace("_", " ")
    if name.split()[0] in metric.title.lower().replace("-", " "):
        return metric.title
    if metric.title:
        return f"{name.split()[0]} for {metric.title}"
    return f"{name} share" if metric.unit == "%" else name


def metric_heading(metric: Metric) -> str:
    name, unit = metric.title or metric.name.replace("_", " "), unit_text(metric)
    return f"{name} ({unit})" if unit else name


def prefixed_text(estimate: Estimate, unit: str) -> str:
    """A time or a count with the prefix that keeps it short. Any other value as it is."""
    if estimate.value <= 0:
        return f"{estimate.value:g}"
    if unit != COUNT and unit not in BASE_UNITS:
        return value_text(estimate)
    base, size = BASE_UNITS.get(unit, ("", 1))
    prefix = next((name for name, of in PREFIXES.items() if estimate.value * size >= of), "n")
    factor = size / PREFIXES[prefix]
    interval = estimate.interval and (estimate.interval[0] * factor, estimate.interval[1] * factor)
    return value_text(Estimate(estimate.value * factor, interval), prefix + base)


def cell_text(row: Row) -> str:
    if row.mean is None:
        return "failed" if row.failed else "not measured"
    if row.metric.unit == COUNT and len(set(row.values)) == 1 and row.values[0].is_integer():
        return f"{row.values[0]:,.0f}"
    return value_text(row.mean)


def engine_note(manifest: Manifest) -> str:
    """What everything that shows `offload` has to say."""
    return f"{OFFLOAD} is a model of hardware: an emulated engine {_engine_speed(manifest)}"


def _engine_speed(manifest: Manifest) -> str:
    rates, latencies = (str(manifest.settings.get(key, 0)).split(",") for key in ENGINE_SETTINGS)
    speeds = " or ".join("the host's speed" if each == "0" else f"{each} MB/s" for each in rates)
    return f"at {speeds}, adding {' or '.join(latencies)} µs a batch"


def own_baselines(manifest: Manifest) -> str:
    """The sides that the others are divided by in mode standalone. Empty if there are none."""
    own = (arm.variant for arm in manifest.arms if arm.baseline == arm.name)
    return listed(list(dict.fromkeys(variant.rpartition(" ")[2] for variant in own)))


def mode_line(mode: str, manifest: Manifest) -> str:
    if mode == STANDALONE and (sides := own_baselines(manifest)):
        return f"Mode {mode} is {MODES[mode].description}. Their baseline is {sides}."
    speed = f", {_engine_speed(manifest)}" if MODES[mode].has_engine else ""
    return f"Mode {mode} is {MODES[mode].description}{speed}."


def device_rates(manifest: Manifest) -> str:
    """Empty if the devices' ciphers ran at the host's speed."""
    rates = str(manifest.settings.get("device_rate", 0)).split(",")
    limits = " or ".join(each for each in rates if each != "0")
    return limits and f"cipher modelled at {limits} MB/s"


def disk_medium(manifest: Manifest) -> str:
    """Empty for the host's RAM, and where each case chooses its own."""
    media = str(manifest.settings.get("medium", RAM)).split(",")
    if media == [RAM] or all(case.point for case in manifest.cases):
        return ""
    return " or ".join(medium_text(each, manifest.format_version) for each in media)


def link_models(manifest: Manifest) -> list[str]:
    """What everything that shows such a run has to say of its link and its responder."""
    links = str(manifest.settings.get("link", MMIO)).split(",")
    slowdowns = as_text(manifest.settings.get("device_slowdown", 1)).split(",")
    said = []
    if titles := [LINKS[each].title for each in links if each != MMIO and each in LINKS]:
        said.append(f"link modelled as {' or '.join(titles)}")
    if factors := [each for each in slowdowns if each != "1"]:
        said.append(f"responder modelled as {' or '.join(factors)} times slower")
    return said


def conditions(manifest: Manifest) -> str:
    scale = "" if manifest.scale == 1 else f" at scale {manifest.scale:g}"
    rates, medium = device_rates(manifest), disk_medium(manifest)
    usual = [manifest.accelerator.upper()] if manifest.accelerator != NO_ACCELERATOR else []
    guests = usual + [layout.platform for layout in manifest.layouts if layout.platform]
    return (
        f"{', '.join(guests) or 'No guest'}, "
        f"{rates and f'device {rates}, '}"
        f"profile {manifest.profile}{scale}, {counted(len(manifest.rounds), 'round')}"
        f"{medium and f', disk on {medium}'}"
        f"{''.join(f', {model}' for model in link_models(manifest))}"
    )


def terms(manifest: Manifest, rows: Sequence[Row]) -> str:
    """What the words mean that this run's figures and tables use."""
    applies = {
        "The guest is the virtual machine that is measured, and a record is one of its SPDM "
        "messages.": manifest.accelerator != NO_ACCELERATOR,
        "A case is one workload, a suite is a group of cases, and a round takes one sample of each "
        "case in each mode. The profile sets the samples' size.": True,
        "A variant is one set of values of the swept settings.": manifest.variants,
        "Brackets hold a 95% confidence interval.": len(manifest.rounds) > 1,
        "A percentage of the baseline compares samples of the same round.": any(
            row.ratio and not row.is_baseline for row in rows
        ),
        BOUND: any(row.bound for row in rows),
    }
    return " ".join(text for text in applies if applies[text])


def notices(manifest: Manifest) -> list[str]:
    """What a reader has to know before any number."""
    models = link_models(manifest)
    applies = {
        EMULATED: manifest.accelerator == "tcg",
        f"Each device has its {device_rates(manifest)}.": bool(device_rates(manifest)),
        UNPROTECTED: UNSEALED in manifest.modes,
        MODELLED: any(case.point and case.point.medium != RAM for case in manifest.cases),
        f"These times are not of real hardware: {'; '.join(models)}.": bool(models),
    }
    return [notice for notice in applies if applies[notice]] + suite_notices(manifest)


def other_subject(manifest: Manifest) -> str:
    """What the run shows the cost of. Empty if it has a suite that is about SPDM."""
    subjects = {layout.suite: layout.subject for layout in manifest.layouts}
    own = dict.fromkeys(subjects.get(case.suite, "") for case in manifest.cases)
    return listed(list(own)) if all(own) else ""


def suite_notices(manifest: Manifest) -> list[str]:
    return [layout.notice for layout in manifest.layouts if layout.notice]


def schedule_note(run: Run) -> str:
    """How the modes shared the host. Before format 6 they always booted separately."""
    if run.manifest.settings.get("schedule", SEPARATE) == SEPARATE:
        return "Each mode booted and took its samples alone, one after the other."
    whole = "alternated whole samples"
    if not (cases := dict.fromkeys(sample.case for sample in run.samples if sample.in_turns)):
        return f"In each round the modes {whole}."
    rest = f" In the other cases they {whole}." if len(cases) < len(run.manifest.cases) else ""
    turns = f"The modes took turns of {run.manifest.settings['turn_ms']} ms"
    named = ", ".join(cases) if len(cases) <= MOST_NAMED_CASES else counted(len(cases), "case")
    return f"{turns} in {named}.{rest}"


def warnings(run: Run, rows: Sequence[Row]) -> list[str]:
    found = []
    if len(run.samples) < run.planned:
        state = f"shard {run.manifest.shard}" if run.manifest.shard else "unfinished"
        found.append(f"This run is {state}: it has {len(run.samples)} of {run.planned} samples.")
    if run.failed:
        found.append(
            f"{len(run.failed)} of {len(run.samples)} samples failed, and are in no mean or ratio."
        )
    if retried := [sample for sample in run.samples if sample.retries]:
        found.append(f"{len(retried)} of {len(run.samples)} samples were tried more than once.")
    if busy := [sample for sample in run.samples if sample.busy_cpus]:
        worst = max(busy, key=lambda sample: sample.busy_cpus)
        found.append(
            f"The host was busy during {len(busy)} of {len(run.samples)} samples, which skews "
            f"them. Other work took up to {worst.busy_cpus:.1f} CPU(s), during {worst.case} in "
            f"round {worst.round}. Stop that work, or use an idle machine."
        )
    found += _late_responses(run)
    if (goal := run.manifest.precision) and (wide := blurred(run, goal)):
        names = ", ".join(f"{row.case.name} in {row.arm}" for row in wide)
        found.append(f"{len(wide)} headline ratio(s) are not within {goal:g}%: {names}.")
    if unstable := unstable_results(rows):
        found.append(
            f"{len(unstable)} result(s) are unstable, with a standard deviation of over "
            f"{LARGEST_VARIATION:.0%} of the mean; the worst is {unstable[0]}. Use an idle host, "
            "a larger --scale or more --rounds."
        )
    if len(run.manifest.rounds) == 1:
        found.append("One round gives no intervals. Use --rounds 3 or more to compare modes.")
    return found


def _late_responses(run: Run) -> list[str]:
    """For each arm, its late steps, each with the times of the first round in which it was."""
    late: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for sample in run.samples:
        if times := sample.facts.get(LATE_RESPONSE):
            late[sample.arm][sample.case].append(times)
    return [
        f"In {arm}, a response missed DSP0274's time limit in "
        + listed([f"{case} ({of[0]}; {counted(len(of), 'round')})" for case, of in cases.items()])
        + "."
        for arm, cases in late.items()
    ]


def failures_by_cause(run: Run) -> dict[str, list[Sample]]:
    causes = defaultdict(list)
    for sample in run.failed:
        causes[str(sample.error)].append(sample)
    return causes


def retries_by_cause(run: Run) -> dict[str, list[Sample]]:
    """A sample is there once for each attempt that failed before its last."""
    causes = defaultdict(list)
    for sample in run.samples:
        for cause in sample.retries:
            causes[cause].append(sample)
    return causes
