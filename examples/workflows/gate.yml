# Stops a pull request that breaks a supported combination, or one that passed on the base branch.
# Copy it to .github/workflows/, and set MATRIX and REPORT.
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
  # Where pip finds smokegrid: a wheel's path, or git+URL@TAG. "." suits smokegrid's own checkout.
  SMOKEGRID: .

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # The baseline comes from the base branch, so that a pull request cannot move it.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          sparse-checkout: ${{ env.REPORT }}
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install "$SMOKEGRID"
      # Exit status 1 (no) and 3 (could not decide) both fail the job.
      - name: Run the cells that matter, and gate
        run: smokegrid gate --run "$MATRIX" --baseline "base/$REPORT" --out gate-report
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: gate-report
          path: gate-report
