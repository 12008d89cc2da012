name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  # insta then never writes a snapshot.
  CI: "true"

jobs:
  test:
    runs-on: ubuntu-24.04
    # Debian, so that the xtask can install its host tools and fetch its pins.
    container: rust:1.95-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4

      - uses: actions/cache@v4
        with:
          path: |
            target/downloads
            target/toolchain/nextest
          key: downloads-${{ hashFiles('toolchain/pins.json') }}
          restore-keys: downloads-

      - run: .ci/run

      - name: Report on the scenarios
        if: ${{ !cancelled() && hashFiles('target/runs/*/outcome.json') != '' }}
        run: |
          target/release/gex report
          cat target/report/summary.md >> "$GITHUB_STEP_SUMMARY"

      - name: Keep the page, the JUnit XML and the build's logs
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: |
            target/report
            target/toolchain/logs

      # The tests have made the archive, installed it and played from it.
      - name: Keep the archive
        uses: actions/upload-artifact@v4
        with:
          name: gex
          path: target/dist
