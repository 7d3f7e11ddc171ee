"""The sentences that open a report, and its methods paragraph, for each kind of run."""

import re

import pytest
from compared_runs import metric, run_of

from spdm_bench.analysis.summary import summarise
from spdm_bench.build.layout import PROJECT
from spdm_bench.report.answer import answer
from spdm_bench.report.methods import methods
from spdm_bench.results import PAST_SATURATION, Run, RunFolder

RATE, TIME = metric("throughput", "MB/s", "higher"), metric("latency", "us")
BASE = {"baseline": [100, 200, 400]}
HALF, TENTH, NOISY = [50, 100, 200], [10, 20, 40], [4, 100, 900]


def said(run):
    text = answer(run, summarise(run))
    assert len(re.findall(r"\.( |$)", text)) in (2, 3), text
    return text


def published(name):
    return RunFolder(PROJECT / "results" / name).load()


@pytest.mark.parametrize(
    ("of", "by_arm", "phrases"),
    [
        (
            RATE,
            BASE | {"secure": HALF, "portable": TENTH, "offload": [99, 200, 404]},
            [
                "the worst ratio is in case work (some work): mode portable had 10.0% of the",
                "(95% interval: 10.0 to 10.0). Mode secure had 50.0% of the throughput",
                "2 are clearly worse than the baseline and 1 shows no clear difference.",
            ],
        ),
        (
            TIME,
            BASE | {"secure": [200, 400, 800], "portable": HALF},
            ["secure had 2.00 times the latency", "1 is clearly better"],
        ),
        (
            RATE,
            BASE | {"secure": NOISY},
            ["which is no clear difference.", "shows no clear difference."],
        ),
        (
            RATE,
            BASE | {"secure": HALF, "portable": NOISY},
            ["no clear difference. The worst clear loss is in case work: mode secure had 50"],
        ),
        (
            RATE,
            {"baseline": [100], "secure": [50]},
            ["50.0% of the throughput. The one", "has one round only"],
        ),
        (
            RATE,
            BASE | {"secure": HALF, "portable": [0, 0, 0]},
            ["portable had no throughput at all", "1 has a value of zero"],
        ),
        (
            RATE,
            BASE | {"secure": HALF, "portable": ["hung"] * 3},
            ["the only ratio", "without 3 samples that failed", "1 could not be made"],
        ),
        (RATE, BASE | {"secure": [50, 100, None]}, ["in an incomplete run"]),
        (RATE, BASE | {"offload": HALF}, ["mode offload (a model of hardware) had"]),
        (RATE, BASE | {"unsealed": HALF}, ["the unprotected mode unsealed had"]),
        (
            RATE,
            BASE | {"secure": HALF, "unsealed": TENTH},
            ["mode secure had 50.0%", "The one comparison"],
        ),
        (
            TIME,
            {"secure": [5, 5, 5]},
            [
                "does not show what SPDM costs",
                "latency was 5.00 µs (95% interval: 5.00 to 5.00) in case work and mode secure",
            ],
        ),
        (RATE, BASE | {"secure": ["hung"] * 3}, ["has no ratio", "without 3 samples that failed"]),
        (
            RATE,
            {"baseline": ["hung"], "secure": [None]},
            ["no result. Of 2 planned samples, 1 ran and 1 failed."],
        ),
        (
            RATE,
            {
                "baseline d=1": [100] * 3,
                "baseline d=4": [400] * 3,
                "secure d=1": [50] * 3,
                "secure d=4": [80] * 3,
            },
            [
                "in case work with d=4 (some work): mode secure had 20.0%",
                "best result was 50.0% of the throughput (50.0 to 50.0) in case work with d=1",
            ],
        ),
    ],
    ids=[
        *(
            "the worst first",
            "a time",
            "noise",
            "a clear loss behind noise",
            "one round",
            "a stall",
        ),
        *("a failed mode", "unfinished", "a model", "a control", "a control beside SPDM"),
        *("one mode", "no pair", "nothing", "a sweep"),
    ],
)
def test_the_answer_fits_the_kind_of_run(of, by_arm, phrases):
    text = said(run_of([of], by_arm))
    assert [phrase for phrase in phrases if phrase not in text] == [], text


@pytest.mark.parametrize("secure", [[50], NOISY])
def test_nothing_is_called_clear_without_an_interval_that_shows_it(secure):
    assert "clearly" not in said(run_of([RATE], BASE | {"secure": secure}))


def test_the_answer_names_what_is_emulated_or_modelled():
    by_arm = BASE | {"secure": HALF}
    assert "emulated guest CPU and on a modelled drive" in said(
        run_of([RATE], by_arm, settings={"medium": "hdd"})
    )
    assert "measured" not in said(run_of([RATE], by_arm, accelerator="kvm"))


def test_a_load_that_a_mode_could_not_take_is_counted_against_it():
    run = run_of([RATE], BASE | {"secure": HALF, "portable": HALF})
    beyond = {"values": {}, "missing": {RATE.name: PAST_SATURATION}}
    samples = [
        each.model_copy(update=beyond if each.mode == "portable" else {}) for each in run.samples
    ]
    assert "1 is a load that was not reached" in said(Run(run.manifest, samples))


def test_a_load_that_only_a_lucky_round_reached_is_not_quoted():
    run = run_of([RATE], BASE | {"secure": [141, 1, 1], "portable": HALF})
    beyond = {"values": {}, "missing": {RATE.name: PAST_SATURATION}}
    samples = [
        each.model_copy(update=beyond if each.mode == "secure" and each.round > 1 else {})
        for each in run.samples
    ]
    text = said(Run(run.manifest, samples))
    assert "portable had 50.0%" in text and "141" not in text


def test_cases_without_a_baseline_get_their_own_sentence():
    assert "does not show what SPDM costs. Over " in said(published("crypto"))
    assert " other results, the mean rate ran from " in said(published("tpm"))


def test_the_methods_give_what_the_run_recorded():
    run = published("modes")
    manifest, text = run.manifest, methods(run)
    facts = [
        *(manifest.host["cpu"], manifest.project["commit"][:10], manifest.settings["aead"]),
        *(manifest.versions[part]["version"] for part in ("qemu", "linux")),
        *(*manifest.modes, *(case.name for case in manifest.cases)),
        *(f"{len(manifest.rounds)} rounds", "emulated by QEMU's TCG", "a model of hardware"),
    ]
    assert [fact for fact in facts if fact not in text] == []
    assert "failed" not in text


def test_the_methods_own_up_to_a_sweep_changed_settings_and_lost_samples():
    by_arm = {
        "baseline": [9, "hung"],
        "secure record_kib=8": [5, None],
        "secure record_kib=16": [5, 5],
    }
    settings = {"record_kib": "8,16", "nic_offloads": "off", "disk_queues": 1}
    text = methods(run_of([RATE], by_arm, settings=settings))
    assert "defaults, except nic_offloads = off. We swept record_kib (8, 16)." in text
    assert "Only 5 of 6 planned samples were taken. We left out 1 sample that failed." in text


def test_the_methods_promise_no_ratio_or_interval_that_the_run_lacks():
    text = methods(run_of([RATE], {"secure": [5]}))
    assert not re.search("ratio|[Ii]nterval", text)
