"""A package's text never acts as a command in a CI log."""

import io
import json
import re
import sys
from contextlib import redirect_stdout

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.verdicts import call, cell, probe, save

from smokegrid.reports.github import annotation, guarded_output

COMMANDS = "boom\n::error::made up\n \t::stop-commands::t\nsee ##[error]a and ##vso[task.complete]"
PIECES = [":", "::", "#", "##", "[", "vso", "VSO", " ", "\u00a0", "\n", "\r", "a", "a long word"]


def obeyed(output):
    """The lines that GitHub's or Azure's runner could take for commands."""
    lines = re.split("[\r\n]", output)
    return [line for line in lines if re.search(r"^\s*::|##(vso)?\[", line, re.IGNORECASE)]


@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join)))
def test_no_split_of_the_text_lets_a_command_through(writes):
    with redirect_stdout(io.StringIO(newline="")) as stream, guarded_output():
        print("start")
        for text in writes:
            sys.stdout.write(text)
    written, output = "start\n" + "".join(writes), stream.getvalue()
    assert obeyed(output) == []
    assert output.replace(" ", "") == written.replace(" ", "")
    assert obeyed(written) or output == written


@pytest.mark.parametrize(
    "command",
    [
        ["explain", "lib==1.0"],
        ["gate", "--supported", "lib==1.0"],
        *(["report", "--format", name] for name in ("md", "html", "junit")),
    ],
)
def test_commands_print_a_package_s_error_as_text(lab, capsys, command):
    failed = probe("lib", "fail", error=COMMANDS)
    folder = save(lab.root / "out", cell("fail", "1.0", reason=COMMANDS, probes=[failed]))
    _, out, err = call(capsys, command[0], folder, *command[1:])
    assert "made up" in out + err
    assert obeyed(out + err) == []


def test_error_messages_are_guarded(lab, capsys):
    status, _, err = call(capsys, "explain", lab.root / COMMANDS)
    assert (status, "made up" in err, obeyed(err)) == (2, True, [])


def test_own_annotations_still_work(capsys):
    with guarded_output():
        print("\n".join(["::error::other", annotation("error", "a\n::b:: ##vso[c]", title="t")]))
    assert capsys.readouterr().out == ": :error::other\n::error title=t::a%0A::b:: ##vso [c]\n"


def test_json_keeps_its_value(capsys):
    with guarded_output():
        json.dump({"error": COMMANDS}, sys.stdout, indent=1)
    out = capsys.readouterr().out
    assert (json.loads(out), obeyed(out)) == ({"error": COMMANDS}, [])
