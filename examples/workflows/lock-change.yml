# Stops a pull request whose lock change brings a new break, and marks the lines at fault.
# Copy it to .github/workflows/, and put smokegrid's OWNER/REPOSITORY@COMMIT in place of "./".
name: Lock change

on:
  pull_request:
    paths:
      - "**/*.lock"
      - "**/pylock*.toml"
      - "**/pyproject.toml"
      - "**/requirements*.txt"
      - "**/requirements/*.txt"

# The check runs the packages' code, so it gets no secret and no right to write.
permissions:
  contents: read

concurrency:
  group: lock-change-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # It runs `smokegrid check --against BASE`, and fetches the base into a shallow checkout.
      - id: smokegrid
        uses: ./
        with:
          python: "3.12"
          # test: pytest -q tests/smoke
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: ${{ !cancelled() && steps.smokegrid.outputs.report }}
        with:
          name: smokegrid-report
          path: ${{ steps.smokegrid.outputs.report }}
