# Stops a pull request that breaks a supported combination, or one that passed on the base branch.
# Copy it to .github/workflows/, and set the variables under env.
name: Compatibility gate

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: true

env:
  MATRIX: matrices/tilelang.toml
  REPORT: reports/tilelang
  # The highest level that the runner can reach: import, compile, or run if it has a GPU. The job
  # fails if a cell that reached this level in the baseline no longer does.
  LEVEL: compile
  # Where pip finds smokegrid: a wheel's path, or git+URL@TAG. "." suits smokegrid's own checkout.
  SMOKEGRID: .

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # The baseline comes from the base branch, so that a pull request cannot move it.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          sparse-checkout: ${{ env.REPORT }}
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
      # Exit status 1 (no) and 3 (could not decide) both fail the job.
      - name: Gate
        run: |
          mkdir -p gate-report
          smokegrid gate --run "$MATRIX" --baseline "base/$REPORT" --skip-conflicts \
            --require-level "$LEVEL" --out gate-report --json > gate-report/gate.json
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: ${{ !cancelled() }}
        with:
          name: gate-report
          path: gate-report
