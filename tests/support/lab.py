"""A folder in which a test builds wheels and runs the real command on them."""

import json
import os
import subprocess
import sys
import textwrap

from support.wheels import build_wheel


class Lab:
    def __init__(self, root):
        self.root = root
        self.wheels = root / "wheels"
        self.wheels.mkdir()

    def wheel(self, name, version="1.0", files=None, **options):
        return build_wheel(self.wheels, name, version, files, **options)

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def matrix(self, text, name="matrix.toml", index=None):
        """A matrix file that installs from this lab's wheels, or from a loopback index."""
        source = (
            f'index-url = "{index.url}"' if index else 'find-links = ["wheels"]\nno-index = true'
        )
        return self.write(name, f"{source}\n{textwrap.dedent(text)}")

    def command(self, *arguments):
        return [sys.executable, "-P", "-m", "smokegrid", *map(str, arguments)]

    def cli(self, *arguments, env=None, status=None):
        """Run smokegrid here. It must never show a traceback of its own."""
        done = subprocess.run(
            self.command(*arguments),
            cwd=self.root,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert "smokegrid/cli/main.py" not in done.stderr, done.stderr
        assert status is None or done.returncode == status, done.stdout + done.stderr
        return done

    def run(self, *arguments, env=None, status=0, out="out"):
        """``smokegrid run``; returns the cells of its results.json."""
        self.cli("run", *(arguments or ["matrix.toml"]), "--out", out, env=env, status=status)
        return self.results(out)["cells"]

    def results(self, out="out"):
        return json.loads((self.root / out / "results.json").read_text())
