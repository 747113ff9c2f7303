"""One question to uv's resolver."""

import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from packaging.pylock import PylockValidationError
from packaging.requirements import Requirement

from smokegrid.model.case import Refusal, Resolution, Target
from smokegrid.packages.interpreters import Interpreter
from smokegrid.packages.pylock import read_pylock
from smokegrid.packages.refusals import read_refusal
from smokegrid.packages.settings import Settings
from smokegrid.packages.uv import LOG_LOOKUPS, run_uv, source_flags


@dataclass(frozen=True)
class Request:
    interpreter: Interpreter
    roots: tuple[str, ...]
    overrides: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    build: tuple[str, ...] = ()
    no_deps: bool = False
    target: tuple[str, ...] = ()  # flags that name another machine

    @property
    def pins(self) -> dict[str, str | None]:
        return {x.name: pin for x in map(Requirement, self.roots) if (pin := exact_version(x))}

    def alone(self, root: str, no_deps: bool) -> "Request":
        """Just one of the roots, which can still find those that no index has."""
        direct = (f"{x.name} @ {x.url}" for x in map(Requirement, self.roots) if x.url)
        return replace(
            self, roots=(root,), overrides=(), constraints=tuple(direct), no_deps=no_deps
        )

    def ask(self, settings: Settings, *flags: str) -> Resolution | Refusal:
        arguments = [
            *("pip", "compile", "-", "--format=pylock.toml", "--no-header", "--no-sources"),
            f"--python={self.interpreter.path}",
            *binary_flags(self.build),
            *source_flags(settings),
            *([f"--exclude-newer={settings.exclude_newer}"] if settings.exclude_newer else []),
            *(["--no-deps"] if self.no_deps else []),
            *self.target,
            *flags,
        ]
        with tempfile.TemporaryDirectory(prefix="smokegrid-resolve-") as folder:
            for flag, lines in (("override", self.overrides), ("constraint", self.constraints)):
                if lines:
                    Path(folder, flag).write_text("\n".join(lines))
                    arguments.append(f"--{flag}={Path(folder, flag).as_uri()}")
            done = run_uv(settings, *arguments, stdin="\n".join(self.roots), env=LOG_LOOKUPS)
        log, done.stderr = done.stderr, re.sub(r"(?m)^DEBUG .*\n?", "", done.stderr)
        if done.returncode:
            return read_refusal(done.stderr, self.pins)
        if refused := re.search(r"status code failure: (.*)", log):
            return Refusal("undecided", f"the index answered {refused[1]} for a dependency")
        if unknown := re.search(r"The package .* does not have an extra named \S+", done.stderr):
            return Refusal("undecided", unknown[0], done.stderr)
        try:
            packages = read_pylock(done.stdout, self.build)
        except (PylockValidationError, ValueError) as error:
            return Refusal("undecided", f"uv's lock cannot be read: {type(error).__name__}")
        given_up = set(re.findall(r"No compatible version found for: ([\w.-]+)", log))
        for name in sorted(given_up - {package.name for package in packages}):
            found = replace(self, roots=(name,), overrides=(), constraints=(), no_deps=True)
            if isinstance(answer := found.ask(settings), Refusal) and answer.verdict == "undecided":
                return answer
        yanked = re.findall(r"warning: `([^`]+)` (is yanked.*)", done.stderr)
        return Resolution(packages, tuple(f"{pin} {words}" for pin, words in yanked))


def binary_flags(build: tuple[str, ...]) -> list[str]:
    return ["--only-binary=:all:", *(f"--no-binary={name}" for name in build)]


def exact_version(requirement: Requirement) -> str | None:
    if wheel := re.search(r"/[^/-]+-([^/-]+)-[^/]+\.whl$", unquote(requirement.url or "")):
        return wheel[1]
    exact = [x.version for x in requirement.specifier if x.operator in ("==", "===")]
    return exact[0] if exact and "*" not in exact[0] else None


def target_flags(target: Target) -> tuple[str, ...]:
    """The flags that make uv resolve for another machine."""
    system, _, machine = (target.platform or "").partition("-")
    if system == "macos":
        triple = f"{machine.replace('arm64', 'aarch64')}-apple-darwin"
    else:
        triple = f"{machine}-manylinux_{(target.glibc or '2.28').replace('.', '_')}"
    return f"--python-platform={triple}", f"--python-version={target.python}"
