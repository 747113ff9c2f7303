# Runs the whole matrix against today's index, with new upstream releases, and publishes the table
# on GitHub Pages. It fails once for each new break: tonight's results are tomorrow's baseline.
# Copy it to .github/workflows/, set the variables under env, and let Pages deploy from Actions.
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
  # The highest level that the runner can reach: import, compile, or run if it has a GPU. The job
  # fails if a cell that reached this level in the baseline no longer does.
  LEVEL: compile
  # Where pip finds smokegrid: a wheel's path, or git+URL@TAG. "." suits smokegrid's own checkout.
  SMOKEGRID: .
  # The upstream package to follow. Its axis gets these releases, the latest and any pre-release.
  PACKAGE: tilelang
  RELEASES: ">=0.1.8"

jobs:
  # In place of the file's exclude-newer. Every shard gets the same one, so that a release during
  # the run cannot give them different cells.
  cutoff:
    runs-on: ubuntu-24.04
    outputs:
      time: ${{ steps.now.outputs.time }}
    steps:
      - id: now
        run: echo "time=$(date -u +%Y-%m-%dT%H:%M:%SZ)" >> "$GITHUB_OUTPUT"

  run:
    needs: cutoff
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      CUTOFF: ${{ needs.cutoff.outputs.time }}
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - run: python -m pip install "$SMOKEGRID"
      # Compile probes need nvcc, and no GPU. Remove this step if yours compile no CUDA.
      - name: Install nvcc
        run: |
          python -m pip install --target "$RUNNER_TEMP/cuda" "cuda-toolkit[nvcc,nvvm,crt,cccl,cudart]==13.0.*"
          echo "CUDA_HOME=$RUNNER_TEMP/cuda/nvidia/cu13" >> "$GITHUB_ENV"
          echo "$RUNNER_TEMP/cuda/nvidia/cu13/bin" >> "$GITHUB_PATH"
      - name: Run a shard
        run: |
          smokegrid run "$MATRIX" --axis "$PACKAGE$RELEASES" --axis "$PACKAGE=latest,pre" \
            --exclude-newer "$CUTOFF" --shard "$SHARD" --out shard
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard/results.json

  merge:
    needs: run
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    outputs:
      table: ${{ steps.table.outcome }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - run: python -m pip install "$SMOKEGRID"
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: shard-*
          path: shards
      # A missing shard or an undecided cell stops here, and yesterday's table stays up.
      - name: Merge
        run: smokegrid merge shards/* --out site
      - id: table
        uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        with:
          path: site
      - uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: last-night
          key: smokegrid-baseline-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: smokegrid-baseline-
      # The committed report is the baseline on the first night, and if the cache has expired.
      # Results that the gate could not decide on, as when a level is lost, do not become one.
      - name: Gate
        id: gate
        run: |
          baseline=$REPORT
          if [ -f last-night/results.json ]; then baseline=last-night; fi
          status=0
          smokegrid gate site --baseline "$baseline" --only-new --require-level "$LEVEL" || status=$?
          if [ "$status" -le 1 ]; then
            mkdir -p last-night
            cp site/results.json last-night/
            echo "decided=true" >> "$GITHUB_OUTPUT"
          fi
          exit "$status"
      - uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        if: ${{ !cancelled() && steps.gate.outputs.decided }}
        with:
          path: last-night
          key: smokegrid-baseline-${{ github.run_id }}-${{ github.run_attempt }}

  # A table with new red cells is published too; the gate's failure is the alarm.
  publish:
    needs: merge
    if: ${{ !cancelled() && needs.merge.outputs.table == 'success' }}
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@cd2ce8fcbc39b97be8ca5fce6e763baed58fa128 # v5.0.0
