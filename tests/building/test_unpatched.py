"""The comparison with upstream, as far as it goes without building upstream's QEMU and kernel."""

import json
import math
import re
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from spdm_bench.build import trees
from spdm_bench.build.layout import cache_dir, inner_cache
from spdm_bench.build.steps import Step, made
from spdm_bench.cli import app
from spdm_bench.commands import unpatched as command
from spdm_bench.errors import BenchError, InputError
from spdm_bench.modes import BASELINE
from spdm_bench.settings import Settings
from spdm_bench.unpatched import sides
from spdm_bench.unpatched.rounds import Sample, turns
from spdm_bench.unpatched.sides import SIDES, UNPATCHED
from spdm_bench.unpatched.turns import in_turns
from spdm_bench.unpatched.verdicts import compare, verdict

CASE = "fio-seq-read"


def test_the_copy_of_a_tree_has_nothing_of_ours_and_stays_so(build, tmp_path):
    tree, series, copy = tmp_path / "tree", tmp_path / "series", tmp_path / "copy"
    for name in ("hooked.c", "later.c", "hw/spdm-socket.c", "hw/spdm/ours.c", "ours.mak"):
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text("upstream\n")
    series.mkdir()

    def patch(name):
        text = f"--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n-upstream\n+patched\n"
        (series / f"{name}.patch").write_text(text)
        build(Step(name, name, (), lambda job: trees.apply_series(job, series, tree) or made()))
        assert (tree / name).read_text() == "patched\n"

    patch("hooked.c")
    trees.link_upstream(tree, copy, ["hw/spdm", "ours.mak"])
    patch("later.c")
    contents = {name: Path(path).read_text() for name, path in trees.listing(copy).items()}
    assert contents == dict.fromkeys(["hooked.c", "later.c", "hw/spdm-socket.c"], "upstream\n")


def test_an_inner_build_leaves_the_outer_one_free_and_current(build):
    def outer_files():
        return {path: path.read_bytes() for path in cache_dir().glob("*/qemu.json")}

    build(Step("qemu", "qemu", ("patched",), lambda job: made(job.products)))
    before, record = outer_files(), (cache_dir() / "built.json").read_text()
    lock = cache_dir() / "build.lock"

    def take_outer_lock(job):
        job.run("flock", "--nonblock", lock, "true")
        return made(job.products)

    with inner_cache("inner"):
        build(Step("qemu", "qemu", ("upstream",), take_outer_lock))
    assert before == outer_files() != {}
    assert (cache_dir() / "built.json").read_text() == record


@pytest.mark.parametrize(
    ("interval", "expected"),
    [
        ((0.97, 1.03), "within 3%"),
        ((1.01, 1.02), "within 3%"),
        ((0.96, 1.01), "inconclusive"),
        ((1.02, 1.2), "inconclusive"),
        ((0.5, 2), "inconclusive"),
        (None, "inconclusive"),
        ((0.9, 0.969), "outside"),
        ((1.031, 1.1), "outside"),
    ],
)
def test_a_verdict_needs_the_whole_interval(interval, expected):
    assert verdict(interval) == expected


def test_one_guest_runs_at_a_time_in_abba_order_and_both_run_afterwards():
    commands = []
    enough = threading.Event()

    def machine(side):
        def qmp(name):
            commands.append((name, side))
            if len(commands) > 18:
                enough.set()

        return SimpleNamespace(qmp=qmp, side=side)

    machines = {side: machine(side) for side in SIDES}
    results = in_turns(machines, turns(2), lambda each: enough.wait() and each.side)
    assert results == {side: side for side in SIDES}
    abba = [UNPATCHED, BASELINE, BASELINE, UNPATCHED]
    assert commands[:2] == [("stop", side) for side in SIDES]
    assert commands[2:18] == [(name, side) for side in abba * 2 for name in ("cont", "stop")]
    assert sorted(commands[-2:]) == [("cont", side) for side in SIDES]
    assert turns(1) == turns(3) == (BASELINE, UNPATCHED, UNPATCHED, BASELINE)


@pytest.mark.parametrize(("ratio", "expected"), [(0.98, "within 3%"), (0.96, "outside")])
def test_the_hosts_speed_in_each_round_cancels(ratio, expected):
    samples = [
        Sample(number, case, side, speed * (factor if side == BASELINE else 1))
        for number, speed in enumerate([100, 60, 130], 1)
        for case, factor in ((CASE, ratio), ("fio-seq-write", 2))
        for side in turns(number)[:2]
    ]
    result = compare(CASE, samples)
    assert result.interval == pytest.approx((ratio, ratio))
    assert result.verdict == expected


def test_a_pair_of_boots_is_the_unit_of_the_interval():
    samples = [
        Sample(number, CASE, side, luck if side == BASELINE else 1)
        for number, luck in enumerate([1.02, 1 / 1.02], 1)
        for side in SIDES
    ]
    result = compare(CASE, samples)
    # Student's t for one degree of freedom.
    assert result.interval[1] == pytest.approx(math.exp(12.706 * math.log(1.02)), rel=1e-4)
    assert (result.rounds, result.verdict) == (2, "inconclusive")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--case", "fio-seq-raed"], "Did you mean 'fio-seq-read'"),
        (["--case", "iperf3-udp-send"], "unknown case"),
        (["--rounds", "0"], "--rounds must be from 1"),
        (["--set", "medium=ssd"], "needs medium=ram"),
    ],
)
def test_bad_input_is_refused_before_any_build(monkeypatch, arguments, message):
    monkeypatch.delattr(command, "ensure_built")
    with pytest.raises(InputError, match=message):
        app(["unpatched", *arguments])


def test_a_guest_with_spdm_on_is_no_baseline(boot):
    with (
        boot(BASELINE, driver_modes={"nic": "secure"}, device_modes={"nic": "secure"}) as machine,
        pytest.raises(BenchError, match="should be baseline is not: the nic's driver has SPDM on"),
    ):
        sides.check_identity(BASELINE, machine)


@pytest.mark.slow
def test_the_ordinary_build_is_measured_but_does_not_pass_for_upstream(
    artifacts, monkeypatch, tmp_path, capsys
):
    """Round 1 goes without the check of identity, and round 2 has it."""
    check = sides.check_identity
    checks = iter([None, None, check])
    monkeypatch.setattr(sides, "check_identity", lambda *given: (f := next(checks)) and f(*given))
    monkeypatch.setattr(command, "ensure_unpatched", lambda ordinary, console: ordinary)
    monkeypatch.chdir(tmp_path)
    cases = [CASE, "iperf3-tcp-send"]
    refusal = (
        "round 2/2 failed: the guest that should be unpatched is not: it has /sys/module/spdm; "
        "it has the disk's spdm property; it has the nic's spdm property"
    )
    with pytest.raises(BenchError, match=refusal) as raised:
        command.compare_with_unpatched(cases, 2, Settings(disk_size_mib=16), as_json=True)
    logs = Path(re.findall(r"logs: (.*)\)", str(raised.value))[0])
    assert "spdm-rng" not in (logs / UNPATCHED / "qemu-command.txt").read_text()

    report = json.loads(capsys.readouterr().out)
    assert [(each["round"], each["case"], each["side"]) for each in report["samples"]] == [
        (1, case, side) for case in cases for side in SIDES
    ]
    ours, theirs = (each["value"] for each in report["samples"][:2])
    assert report["cases"][0]["ratio"] == pytest.approx(ours / theirs)
    assert [(each["unit"], each["verdict"]) for each in report["cases"]] == [
        ("MB/s", "inconclusive"),
        ("Mbit/s", "inconclusive"),
    ]
