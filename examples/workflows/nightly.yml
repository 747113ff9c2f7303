# Runs the whole matrix against today's index, in shards, and publishes the table on GitHub Pages.
# Copy it to .github/workflows/, set the variables, and let Pages deploy from Actions.
name: Nightly compatibility

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly-compatibility

env:
  MATRIX: matrices/tilelang.toml
  REPORT: reports/tilelang
  # This axis gets every release in the range, as does any that is a range in the matrix file.
  FOLLOW: tilelang>=0.1.8
  # Where pip finds smokegrid: a wheel's path, or git+URL@TAG. "." suits smokegrid's own checkout.
  SMOKEGRID: .

jobs:
  # In place of the file's exclude-newer. Every shard gets the same one, so that a release during
  # the run cannot give them different cells.
  cutoff:
    runs-on: ubuntu-latest
    outputs:
      time: ${{ steps.now.outputs.time }}
    steps:
      - id: now
        run: echo "time=$(date -u +%Y-%m-%dT%H:%M:%SZ)" >> "$GITHUB_OUTPUT"

  run:
    needs: cutoff
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      CUTOFF: ${{ needs.cutoff.outputs.time }}
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install "$SMOKEGRID"
      - run: >-
          smokegrid run "$MATRIX" --axis "$FOLLOW" --exclude-newer "$CUTOFF"
          --shard "$SHARD" --out shard
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard/results.json

  merge:
    needs: run
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    outputs:
      table: ${{ steps.table.outcome }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install "$SMOKEGRID"
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      # A missing shard or an undecided cell stops here, and yesterday's table stays up.
      - run: smokegrid merge shards/* --out site
      - id: table
        uses: actions/upload-pages-artifact@v3
        with:
          path: site
      - run: smokegrid gate site --baseline "$REPORT"

  # A table with new red cells is published too; the gate's failure is the alarm.
  publish:
    needs: merge
    if: ${{ !cancelled() && needs.merge.outputs.table == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
