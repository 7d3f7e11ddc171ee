"""The footprint suite, with the real compilers and programs."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import measured, spdm_bench

from spdm_bench.build.pipeline import last_results
from spdm_bench.build.steps import made_path
from spdm_bench.build.trimmed_ends import CORTEX_M, HOST
from spdm_bench.config.settings import Settings
from spdm_bench.suites.footprint.builds import build_for

# With the defaults, these have every algorithm.
SMALL = {
    **dict.fromkeys(("responder_signature", "requester_signature"), "ecdsa-p256"),
    **{"hash": "sha256", "key_exchange": "ecdhe-p256", "aead": "aes-128-gcm"},
}
ONLY_RSA = {"responder_signature": "rsa-pss-2048", "hash": "sha512", "aead": "chacha20-poly1305"}
# What the manual says that an image leaves out, beside the C library.
LEFT_OUT = r"spdm_(calloc|free|random|time|ticks\w*|(aead|trace|rate)_\w+)|libspdm_sleep"


def values_of(out, *arguments):
    run, _ = measured(out, "footprint", "--no-figures", *arguments)
    return {sample.case: sample.values for sample in run.samples}


def image(target, end, **settings):
    return made_path(last_results()[build_for(target, Settings(**settings)).name]) / f"{end}.elf"


def output_of(*command):
    return subprocess.check_output(command, text=True)


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    return values_of(tmp_path_factory.mktemp("footprint"))


@pytest.mark.parametrize("end", ["responder", "requester"])
def test_the_components_add_up_to_a_whole_image_for_a_cortex_m(usual, end):
    file, values = image(CORTEX_M, end), usual[f"size-cortex-m4-{end}"]
    assert "v7E-M" in output_of("arm-none-eabi-readelf", "-A", file)
    text, data, bss = map(int, output_of("arm-none-eabi-size", file).splitlines()[1].split()[:3])
    assert (values["flash_bytes"], values["variables"]) == (text, data + bss)
    assert min(size for name, size in values.items() if name.startswith("code_")) > 4096
    lacking = re.findall(r" W (\w*(?:spdm|mbedtls)\w*)", output_of("arm-none-eabi-nm", file))
    assert "spdm_random" in lacking
    assert [name for name in lacking if not re.fullmatch(LEFT_OUT, name)] == []


def test_an_image_has_one_end_alone(usual):
    responder, requester = (output_of("nm", image(HOST, end)) for end in ("responder", "requester"))
    for symbol, is_responders in (("libspdm_get_response_finish", True), ("spdm_finish", False)):
        found = [f" {symbol}\n" in symbols for symbols in (responder, requester)]
        assert found == [is_responders, not is_responders]


def test_the_peaks_follow_the_work(usual):
    for end, verifies_a_chain in (("responder", "finish"), ("requester", "certificate")):
        for kind in ("stack", "heap"):
            version, busy, later = (
                usual[f"memory-{step}"][f"{end}_{kind}"]
                for step in ("version", verifies_a_chain, "heartbeat")
            )
            assert 0 < version < later < busy


@pytest.mark.parametrize(
    ("settings", "absent"),
    [(SMALL, "mbedtls_rsa_|secp384|chacha"), (ONLY_RSA, "mbedtls_ecdsa_|mbedtls_aes_|sha256_")],
    ids=["small", "only-rsa"],
)
def test_a_build_works_without_the_other_algorithms(usual, tmp_path, settings, absent):
    cases = ("--case=size-host-responder", "--case=memory-psk-end-session")
    values = values_of(tmp_path, *cases, *(f"--set={key}={settings[key]}" for key in settings))
    flash = [each["size-host-responder"]["flash_bytes"] for each in (values, usual)]
    assert flash[0] < 0.95 * flash[1]
    assert values["memory-psk-end-session"]["responder_stack"] > 0
    assert re.search(absent, output_of("nm", image(HOST, "responder")))
    assert not re.search(absent, output_of("nm", image(HOST, "responder", **settings)))


def test_a_missing_cross_compiler_is_named_before_anything_is_built(tmp_path):
    for tool in ("gcc", "dpkg-query", "git"):
        (tmp_path / tool).symlink_to(Path(shutil.which(tool)))
    environment = os.environ | {"PATH": str(tmp_path), "SPDM_BENCH_CACHE": str(tmp_path / "cache")}
    result = spdm_bench("run", "footprint", "--out", tmp_path / "run", env=environment)
    assert (result.returncode, result.stderr) == (
        1,
        "spdm-bench: arm-none-eabi-gcc is not installed\n",
    )
    assert not (tmp_path / "cache/stamps").exists()
