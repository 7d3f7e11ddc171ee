name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # The reference's counts are of this release's compiler.
    container: debian:12
    timeout-minutes: 60
    env:
      SPDM_BENCH_CACHE: /var/cache/spdm-bench
    steps:
      - name: Install what the checkout and the cache need
        run: |
          apt-get -qq update
          apt-get -qq install --no-install-recommends ca-certificates git make zstd

      - uses: actions/checkout@v4

      # Any earlier cache will do, as the build redoes the steps whose inputs have changed.
      - name: Restore the build
        id: restore
        uses: actions/cache/restore@v4
        with:
          path: ${{ env.SPDM_BENCH_CACHE }}
          key: >-
            build-${{ hashFiles('protocol/**', 'requester-drivers/**', 'responder-devices/**',
            '*-patches/**', 'buildroot-config/**', 'bench-scripts/guest*/**', 'bench-scripts/host/**',
            'bench-scripts/extra-programs/**', 'bench-scripts/spdm_bench/build/**') }}
          restore-keys: build-

      - run: make build && .venv/bin/spdm-bench build --extra

      # Before the tests, so that a failed test does not cost the next run its build.
      - name: Save the build
        if: steps.restore.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: ${{ env.SPDM_BENCH_CACHE }}
          key: ${{ steps.restore.outputs.cache-primary-key }}

      - run: .ci/run

      - name: Show the comparison
        if: ${{ !cancelled() && hashFiles('runs/regress/compare.md') != '' }}
        run: cat runs/regress/compare.md >>"$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: regress
          path: runs/regress
          if-no-files-found: ignore
