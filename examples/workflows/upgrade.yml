# Fails when an upgrade of the lock would bring a break, before anyone relocks. It changes no file.
# Copy it to .github/workflows/, and put smokegrid's OWNER/REPOSITORY@COMMIT in place of "./".
name: Nightly upgrade check

on:
  schedule:
    - cron: "43 3 * * *"
  workflow_dispatch:

# The check runs the code of releases that nobody has reviewed yet, so it gets no secret.
permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # It runs `smokegrid check --upgrade`. The step summary has the largest safe upgrade.
      - id: smokegrid
        uses: ./
        with:
          upgrade: true
          python: "3.12"
          # test: pytest -q tests/smoke
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: ${{ !cancelled() && steps.smokegrid.outputs.report }}
        with:
          name: smokegrid-report
          path: ${{ steps.smokegrid.outputs.report }}
