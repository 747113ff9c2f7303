import json
import textwrap

import pytest

from smokegrid.cli.main import main


class Drift:
    """Builds releases of ``pkg``, and runs the command in this process, which is quicker."""

    def __init__(self, lab, capsys):
        self.lab, self._capsys = lab, capsys

    def releases(self, *contents, **options):
        """Versions 1.0, 2.0, ...: each the text of pkg/__init__.py, or files by name."""
        for number, files in enumerate(contents, 1):
            files = (
                {"__init__.py": "", **files} if isinstance(files, dict) else {"__init__.py": files}
            )
            texts = {f"pkg/{name}": textwrap.dedent(text) for name, text in files.items()}
            self.lab.wheel("pkg", f"{number}.0", texts, **options)
        self.last = f"{len(contents)}.0"

    def run(self, *flags, sources=("app.py",), index=None, first="1.0"):
        origin = ["--index-url", index.url] if index else ["--no-index", "--find-links", "wheels"]
        span = ["--package", "pkg", "--from", first, "--to", self.last]
        self.status = main(["drift", *sources, *span, *origin, *flags])
        self.out, self.err = self._capsys.readouterr()
        return self.status

    def findings(self, code=None, **options):
        if code is not None:
            self.lab.write("app.py", code)
        self.run("--json", **options)
        assert self.out, self.err
        found = json.loads(self.out)
        assert (self.status == 1) == any(item["severity"] == "break" for item in found)
        return found

    def expect(self, code, expected):
        """``expected`` is None for no finding, or ``"severity: words of the message"``."""
        found = self.findings(code)
        if expected is None:
            assert (found, self.status) == ([], 0)
        else:
            severity, _, words = expected.partition(": ")
            assert [item["severity"] for item in found] == [severity], found
            assert words in found[0]["message"]


@pytest.fixture
def drift(lab, capsys, monkeypatch):
    monkeypatch.chdir(lab.root)
    return Drift(lab, capsys)
