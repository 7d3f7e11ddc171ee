"""Each format's writer, on awkward text and values."""

import csv
import io
import re
from statistics import fmean

import pytest
import typer
from compared_runs import metric, run_of, store
from rich.console import Console
from support import reported, summary_lines

from spdm_bench.analysis.statistics import Estimate
from spdm_bench.cli.commands import compare
from spdm_bench.report.document import Section, html_page, markdown_page, print_blocks
from spdm_bench.report.number_text import ratio_text
from spdm_bench.report.table import Cell, Table, as_csv, as_latex, as_lines, columns
from spdm_bench.results import RunFolder

AWKWARD = '=1 \x1b[2J\x9b[0m<i x="y">[red]|a\n# b `c` [d](e) \\f{g} $h$ & 5%'
CELL = Cell(AWKWARD, [AWKWARD], hint=AWKWARD)
TABLE = Table(columns(CELL, numbers=[AWKWARD]), [CELL, [CELL, AWKWARD]], AWKWARD, AWKWARD)
BLOCKS = [CELL, [CELL], Section(AWKWARD, [TABLE]), Section(AWKWARD, [CELL], is_folded=True)]
RATE = metric("throughput", "MB/s", "higher")


def printed(blocks, width):
    output = io.StringIO()
    print_blocks(blocks, Console(file=output, width=width))
    return output.getvalue()


def test_no_writer_passes_on_a_terminals_code():
    texts = [printed(BLOCKS, 200), html_page(AWKWARD, BLOCKS), markdown_page(AWKWARD, BLOCKS)]
    texts += [as_latex(TABLE), *as_lines(TABLE), as_csv([{AWKWARD: AWKWARD}])]
    for text in texts:
        assert not re.search("[\x1b\x9b]", text)
    assert texts[0].count(r'\x1b[2J\x9b[0m<i x="y">[red]') == 12


def test_a_large_ratio_is_a_multiple():
    assert ratio_text(Estimate(9.5, (9, 11))) == "950% (900 to 1,100)"
    assert ratio_text(Estimate(2177, (9, 3000))) == "2,177x (9.00 to 3,000)"


def test_text_stays_text_in_html():
    page = html_page(AWKWARD, BLOCKS)
    assert "<i " not in page
    assert 'x="y"' not in page
    assert "&lt;i x=&#34;y&#34;&gt;" in page


def test_text_stays_text_in_markdown():
    text = markdown_page(AWKWARD, BLOCKS[:3])
    unescaped = re.sub(r"\\.", "", text)
    assert not re.search(r"[<`\[$&]|# b", unescaped)
    assert [line.count("|") for line in unescaped.splitlines() if "|" in line] == [3] * 4


def test_text_stays_text_in_latex():
    text = as_latex(TABLE)
    assert text.isascii()
    assert text.count(r"$\backslash$f$\{$g$\}$ \$h\$ \& 5\%") == 7


def test_a_formula_is_text_in_csv_and_a_negative_number_is_not():
    text = as_csv([{"=a": "=1+1", "b": "@x", "c": "\t=1", "d": -1.5, "e": None}])
    assert list(csv.reader(io.StringIO(text))) == [
        ["'=a", "b", "c", "d", "e"],
        ["'=1+1", "'@x", r"\t=1", "-1.5", ""],
    ]


def test_a_table_too_wide_for_the_terminal_is_cut_and_no_number_is():
    numbers = [f"{index},000 (1,000 to 9,000)" for index in range(1, 6)]
    table = Table(columns("case", numbers="abcde"), [["some-case", *numbers]])
    lines = printed([table], 60).splitlines()
    assert max(map(len, lines)) <= 60
    rows = [re.split("  +", line) for line in lines if line.startswith("some-case")]
    assert [row[1:] for row in rows] == [numbers[:2], numbers[2:4], numbers[4:]]


@pytest.mark.parametrize(
    ("baseline", "secure"),
    [
        ([1, 2, 3], [1e30] * 3),
        ([1e-30, 1, 2], [1e30, -1e30, 3]),
        ([1e30] * 3, [1e-30] * 3),
        ([1e-30, 1e30], [1e30, 1e-30]),
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_the_widest_storable_values_stop_neither_report_nor_compare(tmp_path, baseline, secure):
    odd = store(run_of([RATE], {"baseline": baseline, "secure": secure}), tmp_path / "odd")
    usual = store(run_of([RATE], {"baseline": [4, 5, 6], "secure": [1, 2, 3]}), tmp_path / "usual")
    reported(RunFolder(odd), figures=False)
    assert float(summary_lines(odd)[1]["mean"]) == pytest.approx(fmean(secure), rel=1e-5, abs=0)
    for old, new in ((odd, usual), (usual, odd), (odd, odd)):
        with pytest.raises(typer.Exit):
            compare.command(old, new, markdown=tmp_path / "m", junit=tmp_path / "x")
        assert "work/throughput/secure" in (tmp_path / "m").read_text()
