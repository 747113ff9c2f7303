"""Projects that real uv locks against a lab's wheels."""

import json
import subprocess
import sys
import textwrap

from uv import find_uv_bin

from smokegrid.system.host import this_platform

PYTHON = "{}.{}".format(*sys.version_info)
HERE = this_platform()
THERE = "linux-aarch64" if HERE == "linux-x86_64" else "linux-x86_64"
ON_HERE, ON_THERE = (
    f"platform_machine == '{platform.partition('-')[2]}'" for platform in (HERE, THERE)
)
TAG_HERE, TAG_THERE = (
    f"py3-none-manylinux_2_17_{platform.partition('-')[2]}" for platform in (HERE, THERE)
)


def lock_project(lab, needs=(), extras=None, uv="", rest="", python=f"=={PYTHON}.*", index=None):
    """Write and lock ``project/``. Lists are one requirement a line, as people write them."""

    def listed(items):
        return "[\n" + "".join(f"  {json.dumps(item)},\n" for item in items) + "]"

    source = (
        f'index-url = "{index.url}"' if index else 'find-links = ["../wheels"]\nno-index = true'
    )
    parts = [
        f'[project]\nname = "app"\nversion = "0"\nrequires-python = "{python}"',
        f"dependencies = {listed(needs)}",
        "[project.optional-dependencies]",
        *(f"{name} = {listed(items)}" for name, items in (extras or {}).items()),
        "[tool.uv]\npackage = false",
        "" if index is False else source,
        textwrap.dedent(uv),
        textwrap.dedent(rest),
    ]
    project = lab.write("project/pyproject.toml", "\n".join(parts) + "\n").parent
    run_uv(project, "lock")
    return project


def lock_split(lab, marker=ON_HERE, **options):
    """The incident: `user` needs core 1, and the extra that ships it pins core under a marker."""
    lab.wheel("core", "1.0", {"core/__init__.py": "", "core/target.py": ""})
    lab.wheel("core", "2.0")
    lab.wheel("user", files="import core.target", requires=["core"])
    both = [f"sys_platform == 'linux' and {machine}" for machine in (ON_HERE, ON_THERE)]
    uv = f"""
        environments = {json.dumps(both)}
        conflicts = [[{{ extra = "train" }}, {{ extra = "serve" }}]]
    """
    extras = {"train": ["user", f"core==1.0; {marker}"], "serve": ["core==2.0"]}
    return lock_project(lab, ["core>=1,<3"], extras, uv, **options)


def run_uv(project, *arguments):
    command = [find_uv_bin(), *arguments, "--python", sys.executable]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def audit(lab, *arguments, status, project="project", env=None):
    """``smokegrid audit``; returns its results.json, with the cells by extra and platform."""
    lab.cli("audit", project, *arguments, "--out", "out", status=status, env=env)
    results = lab.results()
    return results | {"at": {(cell["extra"], cell["platform"]): cell for cell in results["cells"]}}
