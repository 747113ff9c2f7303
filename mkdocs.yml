site_name: smokegrid
site_description: Which versions of these packages work together?
strict: true
use_directory_urls: false # so that the built site also opens from disk
exclude_docs: "*.py"
hooks: [docs/generate.py]

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Guides:
      - Find what is broken, and a fix: check.md
      - Guard a change of the lock: upgrades.md
      - Write a matrix: matrix.md
      - Write probes: probes.md
      - Publish the table: reports.md
      - Use the HTML page: page.md
      - Check lock changes on GitHub: action.md
      - Gate a release: gate.md
      - Find pins that work: pins.md
      - Find your library's true bounds: maintainers.md
      - Audit a lock: audit.md
      - Check code against an upgrade: drift.md
      - Use a private index: indexes.md
      - Run on a GPU node with no network: offline.md
      - Split and merge runs: merge.md
      - Test Arm's wheels on x86: emulation.md
      - Run on Ray: ray.md
      - Troubleshooting: troubleshooting.md
  - Results:
      - tilelang: compatibility.md
      - The bundled stacks: stacks.md
      - Speed: speed.md
  - Reference:
      - Commands: commands.md
      - Lock formats: locks.md
      - Verdicts: verdicts.md
      - Discovered probes: discovery.md
      - The cache: cache.md
      - results.json: results.md
      - Python API: python.md
      - Glossary: glossary.md
      - Architecture: architecture.md
