- id: smokegrid-audit
  name: smokegrid audit
  description: Check a lock for split pins, missing wheels and known breaks, without installing it.
  entry: smokegrid audit --no-probe
  args: ["."]
  language: python
  files: (^|/)(pyproject\.toml|Pipfile|(uv|poetry|pdm|Pipfile)\.lock|pylock(\.[^./]+)?\.toml|requirements[^/]*\.txt)$
  pass_filenames: false
