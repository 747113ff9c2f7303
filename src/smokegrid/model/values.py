"""Single values as people type them, checked and put into one spelling."""

import os
import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time
from pathlib import Path
from urllib.parse import urlsplit

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from smokegrid.model.case import Local
from smokegrid.model.errors import BadInputError, suggest
from smokegrid.model.selectors import ABSENT

PLATFORMS = ("linux-x86_64", "linux-aarch64", "macos-arm64", "macos-x86_64")

_LOCAL = re.compile(r"(?:[\w.-]+(?:\[([^\]]*)\])?\s*@\s*)?(.+?)(?:\[([^\]]*)\])?")


def parse_version(text: str) -> str | None:
    """``v1.2`` and ``==1.2`` are ``1.2``; ``absent`` is None."""
    bare = text.strip().lstrip("=").strip()
    if bare.lower() == ABSENT:
        return None
    try:
        return str(Version(bare))
    except InvalidVersion:
        raise BadInputError(f"{text!r} is not a version, a range or 'absent'") from None


def is_range(text: str) -> bool:
    return bool(re.search(r"[<>~*]|!=", text))


def parse_range(text: str) -> str:
    bare = text.strip()
    if bare == "*":
        return ""
    if bare[0].isdigit():
        bare = f"=={bare}"
    try:
        return str(SpecifierSet(bare))
    except InvalidSpecifier:
        raise BadInputError(f"{text!r} is not a range such as '>=1.2,<2'") from None


def parse_python(text: str) -> str:
    found = re.fullmatch(r"(?:c?python|py|v|==)?\s*(3\.(\d+)(?:\.\d+)?)", text.strip().lower())
    if not found:
        raise BadInputError(f"{text!r} is not a Python version such as '3.12'")
    if int(found[2]) < 9:
        raise BadInputError(f"Python {found[1]} is too old: probes need 3.9 or later")
    return found[1]


def parse_platform(text: str) -> str:
    name = text.strip().lower()
    if name not in PLATFORMS:
        raise BadInputError(f"--platform {text} is not known; {suggest(name, PLATFORMS)}")
    return name


def parse_gpu_target(text: str) -> str:
    """A kind of GPU, by its compute capability. nvcc's ``sm_90`` and ``sm_90a`` are ``sm90``."""
    found = re.fullmatch(r"sm_?([1-9][0-9]{1,2})[af]?", text.strip().lower())
    if not found:
        raise BadInputError(
            f"{text!r} is not a GPU target; write 'sm' and the compute capability, as in 'sm90'"
        )
    return f"sm{found[1]}"


def parse_required_target(text: str) -> str:
    """``TARGET:LEVEL``, as in ``sm100:compile``."""
    name, _, level = text.strip().lower().partition(":")
    target = parse_gpu_target(name)
    if level not in ("compile", "run"):
        raise BadInputError(f"{text!r} needs a level: write '{target}:compile' or '{target}:run'")
    return f"{target}:{level}"


def parse_package(text: str) -> tuple[str, tuple[str, ...]]:
    """``Name[extra]`` as a normalised name and its extras."""
    requirement = parse_requirement(text)
    if requirement.specifier or requirement.url or requirement.marker:
        raise BadInputError(f"{text!r} is not a package's name")
    return requirement.name, tuple(sorted(requirement.extras))


def parse_name_pattern(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9*][\w.*-]*", text.strip()):
        raise BadInputError(f"{text!r} is not a package's name, or a pattern such as 'name-*'")
    return canonicalize_name(text.strip())


def parse_program(text: str, base: Path) -> str:
    """A name to look up on PATH, or a path made absolute without following its links."""
    return str((base / os.path.expanduser(text)).absolute()) if "/" in text else text


def requirement_name(text: str) -> str:
    """Not parsed as a whole: results and bundles hold "name @ <local>", which is no requirement."""
    return canonicalize_name(re.split(r"[^\w.-]", text.strip())[0])


def parse_requirement(text: str) -> Requirement:
    """A PEP 508 requirement. Nothing that passes here can be taken for an option."""
    try:
        requirement = Requirement(text.strip())
    except InvalidRequirement as error:
        cause = str(error).splitlines()[0]
        raise BadInputError(f"{text!r} is not a requirement: {cause}") from None
    if not str(requirement).isprintable():
        raise BadInputError(f"{text!r} is not a requirement: it has a control character")
    requirement.name = canonicalize_name(requirement.name)
    return requirement


def requirement_line(name: str, extras: Iterable[str] = (), address: str = "") -> str:
    """Write ``name[extras] @ address``, leaving out what is empty."""
    line = f"{name}[{','.join(extras)}]".removesuffix("[]")
    return f"{line} @ {address}" if address else line


def without_version(text: str) -> str:
    """A requirement with its extras and marker, but no version or address."""
    requirement = parse_requirement(text)
    requirement.specifier, requirement.url = SpecifierSet(), None
    return str(requirement)


def pinned_version(specifier: SpecifierSet) -> str | None:
    """The version that ``specifier`` pins with == or ===, if it does."""
    for part in specifier:
        if part.operator in ("==", "===") and "*" not in part.version:
            return part.version
    return None


def is_project(folder: Path) -> bool:
    """Whether a wheel can be built from ``folder``."""
    return (folder / "pyproject.toml").exists() or (folder / "setup.py").exists()


def parse_install(text: str, base: Path) -> str | Local:
    """A requirement, or the path of a project or wheel, relative to ``base``."""
    bare = text.strip()
    found = _LOCAL.fullmatch(bare.replace("file://", "", 1))
    place = found[2] if found else ""
    is_path = place.startswith((".", "/", "~")) or place.endswith((".whl", ".tar.gz"))
    is_path = is_path or ("/" in place and not re.search(r"[<>=;]", place))
    is_path = is_path and not place.startswith("~=")
    if not found or "://" in place or not is_path:
        return str(parse_requirement(bare))
    path = (base / os.path.expanduser(place)).resolve()
    if not path.exists():
        raise BadInputError(f"{text!r}: there is no such project or wheel")
    if path.is_dir() and not is_project(path):
        raise BadInputError(f"{text!r}: the folder has no pyproject.toml or setup.py")
    return Local(path, parse_package(f"local[{found[1] or found[3] or ''}]")[1])


def parse_import(text: str) -> str:
    module, colon, attribute = (part.strip() for part in text.partition(":"))
    # A module's name can be what no identifier can, as in migrations.0001_initial.
    named = all(re.fullmatch(r"\w+", part) for part in module.split("."))
    if not named or (colon and not all(part.isidentifier() for part in attribute.split("."))):
        hint = f"; did you mean {module.replace('-', '_')!r}?" if "-" in module[1:] else ""
        raise BadInputError(f"{text!r} is not 'module' or 'module:attribute'{hint}")
    return f"{module}{colon}{attribute}"


def parse_cutoff(value: str | date) -> str:
    """A moment in UTC. A bare date means the end of that day; no time zone means UTC."""
    try:
        if isinstance(value, str):
            text = value.strip()
            value = (date if len(text) <= 10 else datetime).fromisoformat(text)
    except ValueError:
        raise BadInputError(f"{value!r} is not a time such as '2026-12-25T00:00:00Z'") from None
    moment = value if isinstance(value, datetime) else datetime.combine(value, time(23, 59, 59))
    moment = moment.astimezone(UTC) if moment.tzinfo else moment
    return moment.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def parse_location(text: str, base: Path) -> str:
    """An address as it is, or an existing path made absolute."""
    bare = text.strip()
    if re.fullmatch(r"(https?|file)://\S+", bare):
        check_address(bare)
        return bare
    path = (base / os.path.expanduser(bare)).resolve() if bare.isprintable() else None
    if not bare or not path or not path.exists():
        raise BadInputError(f"{text!r} is neither an http(s) address nor an existing path")
    return str(path)


def check_address(address: str) -> None:
    try:
        _ = urlsplit(address).port
    except ValueError:
        shown = re.sub(r"(?<=://).*@", "", address)  # the fault may be a "/" in the password
        hint = "; percent-encode any / # or ? in its login" if shown != address else ""
        raise BadInputError(f"{shown!r} is not a valid address{hint}") from None
