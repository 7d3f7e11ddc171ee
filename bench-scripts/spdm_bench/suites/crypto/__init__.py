"""What the primitives cost alone. The method is that of docs/crypto.md."""

from collections.abc import Sequence

from spdm_bench.results import Layout, Metric
from spdm_bench.results.layouts import FactTable, Graph, Line, Panel
from spdm_bench.suites.crypto import drivers, libraries
from spdm_bench.suites.crypto.algorithms import (
    BULK,
    DERIVE,
    KEY_EXCHANGES,
    RATES,
    SIGN,
    SIGNATURES,
    VERIFY,
    Algorithm,
)
from spdm_bench.suites.crypto.drivers import ENGINE, KERNEL, PLAIN_KERNEL
from spdm_bench.suites.crypto.libraries import IMPLEMENTATIONS
from spdm_bench.workload import Suite

HUES = {"OpenSSL": 0, "MbedTLS": 1, KERNEL.name: 3, PLAIN_KERNEL.name: 3, ENGINE.name: 2}
PLACES = {"host": "on the host", "guest": "in the guest"}


def _line(name: str, is_plain: bool, *cases: str) -> Line:
    label = f"{name.removesuffix('-plain')}{', plain' if is_plain else ''}"
    return Line(label=label, cases=cases, dashes=is_plain, hue=HUES[name])


def _library_lines(place: str, algorithms: Sequence[Algorithm]) -> list[Line]:
    own = (each for each in IMPLEMENTATIONS if each.place == place)
    return [_line(e.library, e.is_plain, *map(e.case_name, algorithms)) for e in own]


def _bulk_panel(place: str, algorithm: Algorithm) -> Panel:
    paths = (KERNEL, PLAIN_KERNEL, ENGINE) if place == "guest" else ()
    own = (path for path in paths if algorithm in path.algorithms)
    return Panel(
        title=algorithm.title,
        x_label="message size, bytes",
        y_label="MB/s",
        x=tuple(RATES),
        metrics=tuple(metric.name for metric in RATES.values()),
        lines=(
            *_library_lines(place, [algorithm]),
            *(_line(path.name, path.is_plain, path.case_name(algorithm)) for path in own),
        ),
    )


def _key_panel(place: str, metric: Metric, algorithms: Sequence[Algorithm]) -> Panel:
    return Panel(
        title=f"{metric.name.capitalize()}, {PLACES[place]}",
        x_label="",
        y_label="operations a second",
        x=tuple(algorithm.title for algorithm in algorithms),
        metrics=(metric.name,),
        lines=tuple(_library_lines(place, algorithms)),
    )


def _library_facts(title: str, *, is_plain: bool) -> FactTable:
    own = (each for each in IMPLEMENTATIONS if each.is_plain == is_plain)
    columns = {f"{e.place} {e.library}": tuple(map(e.case_name, e.algorithms)) for e in own}
    return FactTable(title=title, columns=columns)


LAYOUT = Layout(
    suite="crypto",
    tables=(("rate_16b", "rate_1536b", "rate_60k"), (SIGN.name, VERIFY.name), (DERIVE.name,)),
    graphs=(
        *(
            Graph(
                name=place,
                title=f"Ciphers and hashes {phrase}",
                panels=tuple(_bulk_panel(place, algorithm) for algorithm in BULK),
            )
            for place, phrase in PLACES.items()
        ),
        Graph(
            name="public-key",
            title="Signatures and key exchange",
            panels=tuple(
                _key_panel(place, metric, algorithms)
                for metric, algorithms in (
                    (SIGN, SIGNATURES),
                    (VERIFY, SIGNATURES),
                    (DERIVE, KEY_EXCHANGES),
                )
                for place in PLACES
            ),
        ),
    ),
    facts=(
        _library_facts("What is accelerated where: the instructions seen to run", is_plain=False),
        _library_facts("The same in the plain cases", is_plain=True),
        FactTable(
            title="The driver's implementations",
            columns={
                path.name: tuple(map(path.case_name, path.algorithms))
                for path in (KERNEL, PLAIN_KERNEL, ENGINE)
            },
        ),
    ),
)
SUITE = Suite(
    "crypto",
    "ciphers, hashes and public-key operations alone, on the host and in the guest",
    (*libraries.CASES, *drivers.CASES),
    LAYOUT,
)
