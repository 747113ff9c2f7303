name: smokegrid check
description: Fail on a new break from a lock change, and name the package that causes it.

inputs:
  target:
    description: A project's folder, or its lock or requirements file.
    default: .
  against:
    description: >-
      The old side, as a git revision or a path. By default it is the base of the pull request or
      merge queue, or the commit before a push.
    default: ""
  upgrade:
    description: If true, compare the lock with what an upgrade would give today.
    default: "false"
  python:
    description: >-
      The Python to install and check, such as 3.12. By default it is one that the project allows
      and the runner has.
    default: ""
  test:
    description: A shell command that has to pass, such as "pytest -q tests/smoke".
    default: ""
  arguments:
    description: Further arguments of smokegrid check, one on each line, such as --extra=gpu.
    default: ""
  allow-undecided:
    description: If true, a check that could not be decided gives a warning and does not fail.
    default: "false"
  token:
    description: Fetches the old side if the checkout lacks it. Only that step is given it.
    default: ${{ github.token }}

outputs:
  status:
    description: 0 for no new break, 1 for a new break, 2 for bad input, 3 if it was not decided.
    value: ${{ steps.check.outputs.status }}
  report:
    description: The folder with check.json, results.json, table.md and index.html.
    value: ${{ steps.check.outputs.report }}

# Inputs reach the scripts only as variables, so that none can become shell code.
runs:
  using: composite
  steps:
    - name: Find the old side
      id: old
      if: ${{ inputs.upgrade != 'true' }}
      shell: bash
      env:
        TARGET: ${{ inputs.target }}
        AGAINST: ${{ inputs.against }}
        BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        TOKEN: ${{ inputs.token }}
      run: |
        if [ -e "$AGAINST" ]; then exit 0; fi
        if [ -d "$TARGET" ]; then cd -- "$TARGET"; else cd -- "$(dirname -- "$TARGET")"; fi
        wanted=${AGAINST:-$BASE}
        # A pull request is checked out as its merge into the base branch, which may have moved on.
        if [[ -z $AGAINST && $GITHUB_EVENT_NAME == pull_request && $(git rev-parse HEAD) == "$GITHUB_SHA" ]]; then
          wanted=$(git cat-file commit HEAD | sed -n '2s/^parent //p')
        fi
        if [[ $wanted =~ ^0*$ ]]; then
          echo "::error title=smokegrid::This event has no base commit. Set 'against', or 'upgrade: true'."
          exit 2
        fi
        commit_of() { git rev-parse --verify --quiet --end-of-options "$1^{commit}"; }
        if ! commit=$(commit_of "$wanted"); then
          options=(--quiet --no-tags --no-recurse-submodules)
          if [ "$(git rev-parse --is-shallow-repository)" = true ]; then options+=(--depth=1); fi
          if [ -n "$TOKEN" ]; then
            header="http.$GITHUB_SERVER_URL/.extraheader"
            login=$(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\n')
            # The empty value drops any header that the checkout has left.
            export GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0=$header GIT_CONFIG_VALUE_0=
            export GIT_CONFIG_KEY_1=$header GIT_CONFIG_VALUE_1="Authorization: basic $login"
          fi
          if [[ $wanted == *:* ]] || ! git fetch "${options[@]}" -- origin "${wanted#origin/}"; then
            echo "::error title=smokegrid::Cannot fetch the old side. Give 'against' a branch, a tag or a whole commit hash, or check out with 'fetch-depth: 0'."
            exit 2
          fi
          commit=$(commit_of FETCH_HEAD)
        fi
        echo "commit=$commit" >> "$GITHUB_OUTPUT"

    - id: own-python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.12"
        update-environment: false

    - id: project-python
      if: ${{ inputs.python != '' }}
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: ${{ inputs.python }}
        update-environment: false

    - name: Install smokegrid
      shell: bash
      env:
        OWN_PYTHON: ${{ steps.own-python.outputs.python-path }}
      run: |
        "$OWN_PYTHON" -m venv --clear "$RUNNER_TEMP/smokegrid"
        "$RUNNER_TEMP/smokegrid/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"

    - name: Check
      id: check
      shell: bash
      env:
        TARGET: ${{ inputs.target }}
        OLD: ${{ steps.old.outputs.commit || inputs.against }}
        UPGRADE: ${{ inputs.upgrade }}
        PYTHON: ${{ inputs.python }}
        PROJECT_PYTHON: ${{ steps.project-python.outputs.python-path }}
        TEST: ${{ inputs.test }}
        MORE_ARGUMENTS: ${{ inputs.arguments }}
        ALLOW_UNDECIDED: ${{ inputs.allow-undecided }}
      run: |
        report=$(mktemp -d "$RUNNER_TEMP/smokegrid-report.XXXXXX")
        arguments=("--out=$report")
        if [ "$UPGRADE" = true ]; then arguments+=(--upgrade); fi
        if [ -n "$OLD" ]; then arguments+=("--against=$OLD"); fi
        if [ -n "$PYTHON" ]; then arguments+=("--python=$PYTHON"); fi
        if [ -n "$PROJECT_PYTHON" ]; then PATH=$(dirname -- "$PROJECT_PYTHON"):$PATH; fi
        if [ -n "$TEST" ]; then arguments+=("--test=$TEST"); fi
        while read -r argument; do
          if [ -n "$argument" ]; then arguments+=("$argument"); fi
        done <<< "$MORE_ARGUMENTS"
        status=0
        "$RUNNER_TEMP/smokegrid/bin/smokegrid" check "${arguments[@]}" -- "$TARGET" || status=$?
        printf 'status=%s\nreport=%s\n' "$status" "$report" >> "$GITHUB_OUTPUT"
        if [[ $status == 3 && $ALLOW_UNDECIDED == true ]]; then
          echo "::warning title=smokegrid::The check could not be decided. The log says why."
          exit 0
        fi
        exit "$status"
