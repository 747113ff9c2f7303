"""The link check of native code: what each ELF file needs, and whether the set provides it.

Nothing is loaded, so it works on another platform's wheels. A library counts as provided if any
distribution has it, since a package often loads a library before the extension that needs it.
"""

import ctypes
import io
import posixpath
import re
import struct
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import repeat
from typing import IO, Any

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile
from msgspec import Struct

from smokegrid.model.cause import Blame, Cause
from smokegrid.model.errors import UndecidedError
from smokegrid.model.selectors import version_order
from smokegrid.packages.installed import InstalledPackages
from smokegrid.packages.modules import Module
from smokegrid.packages.wheels import Wheel
from smokegrid.static.cache import ReadingCache

_SHARED_OBJECT = re.compile(r"\.so(\.\d+)*$")
_TAGGED = re.compile(r"\.(cpython-[^.]+|abi3)\.so$")
_PROCESSORS = {
    0: "no processor",
    3: "i686",
    21: "ppc64le",
    22: "s390x",
    40: "armv7l",
    62: "x86_64",
    183: "aarch64",
    243: "riscv64",
}
# Those that come with the C and C++ runtimes, or with Python.
_ALWAYS_THERE = re.compile(
    r"(ld-linux.*|ld64|libc\.musl.*|libpython[\d.]+"
    r"|lib(c|m|mvec|dl|rt|pthread|util|resolv|anl|nsl|gcc_s|stdc\+\+|z))\.so"
)
_C_LIBRARY = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+))\.so")
_SYMBOL_LAYOUTS = {32: "I8xBxH", 64: "IBxH16x"}  # the name, the binding and type, the section
_THREADS = 4  # that fetch packages
_LARGEST_PREFETCH = 8_000_000  # bytes; many larger files at once would fill memory
_GLOBAL = 1  # a symbol's binding; a weak one may stay undefined
_FORMAT_ERRORS = (ELFError, struct.error, ValueError, AssertionError, OverflowError)


class SharedObject(Struct, array_like=True):
    """What one ELF file says of itself."""

    processor: str
    soname: str
    needed: list[str]
    undefined: dict[str, str]  # each as name@version, and the library that has that version
    needed_versions: dict[str, list[str]]  # symbol versions, by library
    versions: dict[int, str]  # those that it defines, by number
    has_module: bool  # it has a PyInit function, or is damaged and named like a module
    damage: str = ""  # why no more than its processor could be read


@dataclass(frozen=True)
class NativeFiles:
    """The shared objects of one distribution."""

    version: str
    stamps: Mapping[str, str]  # each path, and something that changes with its content
    modules: Mapping[str, Module]
    open: Callable[[str], IO[bytes]]
    prefetch: Callable[[list[str]], None] | None = None  # for files that are on a server

    @classmethod
    def of_installed(cls, installed: InstalledPackages, name: str) -> "NativeFiles":
        site, distribution = installed.site_of(name), installed.distributions[name]
        stamps = {}
        for path, sha in distribution.files.items():
            if _SHARED_OBJECT.search(path) and (site / path).is_file():
                stamps[path] = f"{sha} {(site / path).stat().st_size}"
        modules = installed.modules_of(name)
        return cls(distribution.version, stamps, modules, lambda path: (site / path).open("rb"))

    @classmethod
    def of_wheel(cls, wheel: Wheel, version: str) -> "NativeFiles":
        stamps = {}
        for path, member in wheel.members.items():
            if _SHARED_OBJECT.search(path):
                stamps[path] = f"{member.crc} {member.size}"

        def open_member(path: str) -> IO[bytes]:
            return io.BytesIO(wheel.read(path))

        def prefetch(paths: list[str]) -> None:
            wheel.prefetch(path for path in paths if wheel.members[path].size < _LARGEST_PREFETCH)

        return cls(version, stamps, wheel.modules, open_member, prefetch)


@dataclass(frozen=True, eq=False)
class _Library:
    owner: str
    path: str
    elf: SharedObject


@dataclass(frozen=True)
class NativeProblem:
    """A reason why a shared object may not load. The blame's ``where`` is its path."""

    cause: Cause
    blame: Blame
    words: tuple[str, ...]  # the loader's error for it has one of these
    modules: tuple[str, ...] = ()  # the extension modules that need the file, itself first

    def word_in(self, text: str) -> str:
        """The longest of its words that an error's text has."""
        found = [word for word in self.words if word in text]
        if self.cause.kind == "missing-symbol":
            found = [word for word in found if re.search(rf"(symbol: |`){re.escape(word)}\b", text)]
        return max(found, key=len, default="")

    @property
    def is_break(self) -> bool:
        """Whether it stops an extension module, whichever libraries the system has."""
        wants_the_system = self.cause.kind == "missing-library" and not self.blame.lacker
        return bool(self.modules) and not wants_the_system


class NativeLinker:
    """Links the shared objects of a set of distributions on paper."""

    def __init__(self, packages: Mapping[str, NativeFiles]) -> None:
        self.unread: dict[str, tuple[str, str]] = {}  # by path: the distribution, and why
        self.libraries: list[_Library] = []
        self._packages = packages
        self._by_name: dict[str, list[_Library]] = defaultdict(list)
        self._exports = cache(self._read_exports)
        with ThreadPoolExecutor(_THREADS) as pool:
            list(pool.map(self._prefetch, packages))
        for name in packages:
            self.libraries += self._read_package(name)
        for library in self.libraries:
            if library.elf.damage:
                self.unread[library.path] = (library.owner, library.elf.damage)
                continue
            for name in {posixpath.basename(library.path), library.elf.soname} - {""}:
                self._by_name[name].append(library)

    def problems(self, processor: str, glibc: str | None, python: str) -> list[NativeProblem]:
        """What stands in the way of loading each file on such a machine."""
        users: dict[_Library, list[str]] = defaultdict(list)
        for module, extension in self._extensions(processor, python):
            users[extension].insert(0, module)
            for library in self._closure(extension)[1:]:
                users[library].append(module)
        found = []
        for library in self.libraries:
            for cause, words in self._check(library, processor, glibc):
                assert cause.blame
                found.append(NativeProblem(cause, cause.blame, words, tuple(users[library])))
        return found

    def _prefetch(self, name: str) -> None:
        """Fetch those of a remote wheel's files that have not been read before."""
        files = self._packages[name]
        if not files.stamps or not files.prefetch:
            return
        stored = ReadingCache("native", name, files.version)
        paths = [path for path, stamp in files.stamps.items() if f"{path} {stamp}" not in stored]
        with suppress(UndecidedError):  # reading each file will name the fault
            files.prefetch(paths)

    def _read_package(self, name: str) -> list[_Library]:
        files = self._packages[name]
        if not files.stamps:
            return []
        stored = ReadingCache("native", name, files.version)
        libraries = []
        for path, stamp in files.stamps.items():
            try:
                for elf in stored.get(f"{path} {stamp}", list[SharedObject], _reader(files, path)):
                    libraries.append(_Library(name, path, elf))
            except (OSError, UndecidedError) as error:
                self.unread[path] = (name, str(error) or type(error).__name__)
        stored.save()
        return libraries

    def _extensions(self, processor: str, python: str) -> Iterator[tuple[str, _Library]]:
        """Each extension module, and the file that this Python would load for it."""
        tag = "".join(python.split(".")[:2])
        suffix = re.compile(rf"(cpython-{tag}-[\w-]+\.|abi3\.)?so")
        candidates = defaultdict(list)
        for library in self.libraries:
            folder, _, name = library.path.rpartition("/")
            stem, _, ending = name.partition(".")
            if library.elf.has_module and suffix.fullmatch(ending):
                candidates[folder, stem].append(library)
        fitting: set[tuple[str, str]] = set()  # a wheel may have a folder for each processor
        for (_, stem), builds in candidates.items():
            fitting.update((file.owner, stem) for file in builds if file.elf.processor == processor)
        for files in self._packages.values():
            for dotted, module in files.modules.items():
                folder, _, name = (module.compiled or "").rpartition("/")
                stem = name.partition(".")[0]
                if found := candidates.get((folder, stem)):
                    best = max(found, key=lambda file: file.elf.processor == processor)
                    if best.elf.processor == processor or (best.owner, stem) not in fitting:
                        yield dotted, best

    def _find(self, name: str, asker: _Library) -> list[_Library]:
        """The files that may be loaded for a name: the asker's own, if it has any."""
        found = self._by_name.get(posixpath.basename(name), [])
        fitting = [file for file in found if file.elf.processor == asker.elf.processor] or found
        return [file for file in fitting if file.owner == asker.owner] or fitting

    def _closure(self, start: _Library) -> list[_Library]:
        """A file, and all in the set that loading it loads."""
        loaded = [start]
        for library in loaded:
            for name in library.elf.needed:
                loaded += [file for file in self._find(name, library) if file not in loaded]
        return loaded

    def _check(
        self, library: _Library, processor: str, glibc: str | None
    ) -> Iterator[tuple[Cause, tuple[str, ...]]]:
        elf, name = library.elf, posixpath.basename(library.path)
        if elf.processor != processor:
            message = f"{library.path} is built for {elf.processor}, not {processor}"
            blame = Blame(library.owner, library.path, library.owner)
            yield Cause("wrong-processor", message, blame=blame), (name,)
            return

        wanted = _newest_glibc(elf)
        if glibc and wanted and version_order(wanted) > version_order(glibc):
            message = f"{library.path} needs glibc {wanted}, and the machine has {glibc}"
            blame = Blame(library.owner, library.path, missing=f"GLIBC_{wanted}")
            yield Cause("old-glibc", message, blame=blame), ("`GLIBC_",)

        absent = list(self._missing_libraries(library))
        for blame in absent:
            message = f"{library.path} needs {blame.missing}, which no distribution has"
            yield Cause("missing-library", message, blame=blame), (f"{blame.missing}:",)
        if any(blame.lacker for blame in absent):  # its symbols are missing with it
            return

        for lacker, symbols in self._missing_symbols(library).items():
            message = f"{library.path} needs the symbol {symbols[0]}, which {lacker} lacks"
            blame = Blame(library.owner, library.path, lacker, symbols[0])
            yield Cause("missing-symbol", message, blame=blame), tuple(symbols)

    def _missing_libraries(self, library: _Library) -> Iterator[Blame]:
        """A distribution lacks a library if it has another version of it."""
        for name in library.elf.needed:
            if self._find(name, library) or _ALWAYS_THERE.match(name):
                continue
            stem = _unversioned(name)
            others = (
                files for known, files in self._by_name.items() if _unversioned(known) == stem
            )
            lacker = next((files[0].owner for files in others), None)
            yield Blame(library.owner, library.path, lacker, name)

    def _missing_symbols(self, library: _Library) -> dict[str, list[str]]:
        """The symbols and symbol versions that other distributions should have, by distribution."""
        loaded = self._closure(library)[1:]
        if all(file.owner == library.owner for file in loaded):
            return {}
        missing = defaultdict(list)
        sole_provider = self._sole_provider(library)
        for symbol, tied_to in library.elf.undefined.items():
            providers = self._find(tied_to, library) if tied_to else loaded
            if not providers or any(self._defines(file, symbol) for file in loaded):
                continue
            name = symbol.partition("@")[0]
            best = max(providers, key=partial(self._shared_prefix, name))
            if tied_to or self._shared_prefix(name, best) >= _telling_prefix(name):
                missing[best.owner].append(name)
            elif sole_provider and not _may_be_the_system_s(name):
                missing[sole_provider].append(name)
        for name, versions in library.elf.needed_versions.items():
            for provider in self._find(name, library)[:1]:
                if defined := set(provider.elf.versions.values()):
                    missing[provider.owner] += sorted(set(versions) - defined)
        return {
            owner: names for owner, names in missing.items() if names and owner != library.owner
        }

    def _sole_provider(self, library: _Library) -> str | None:
        """The one other distribution that a file links to, if it links to nothing unknown."""
        owners: set[str] = set()
        for name in library.elf.needed:
            found = self._find(name, library)
            if not found and not _C_LIBRARY.match(name):
                return None
            owners.update(file.owner for file in found)
        owners.discard(library.owner)
        return owners.pop() if len(owners) == 1 else None

    def _defines(self, library: _Library, symbol: str) -> bool:
        """A symbol with no version, on either side, matches any version."""
        name, _, version = symbol.partition("@")
        exports = self._exports(library)
        start, end = bisect_left(exports, f"{name}@"), bisect_left(exports, f"{name}A")
        return any(not version or found in (symbol, f"{name}@") for found in exports[start:end])

    def _shared_prefix(self, name: str, library: _Library) -> int:
        """How many characters of a name the most similar of a library's symbols starts with."""
        exports = self._exports(library)
        place = bisect_left(exports, name)
        near = exports[max(0, place - 1) : place + 1]
        return max((_common_length(name, other) for other in near), default=0)

    def _read_exports(self, library: _Library) -> list[str]:
        """A library's symbols as name@version, sorted. They are quicker to read than to keep."""
        versions, exports = library.elf.versions, []
        with self._packages[library.owner].open(library.path) as stream:
            for name, _, is_defined, number in _symbols(ELFFile(stream)):
                if is_defined:
                    exports.append(f"{name}@{versions.get(number, '')}")
        return sorted(exports)


def _unversioned(library: str) -> str:
    """``libfoo`` for ``libfoo.so.1``, ``libfoo-1.2.so`` and ``libfoo1.so``."""
    return re.sub(r"[-_.]?[\d.]*\.so.*", "", library)


def _may_be_the_system_s(symbol: str) -> bool:
    """Whether the C or C++ runtime may have a symbol. This machine's stands for any."""
    return symbol.startswith(("__", "_ZSt", "_ZNSt", "_ZT")) or hasattr(ctypes.CDLL(None), symbol)


def _common_length(one: str, other: str) -> int:
    length = 0
    while length < len(one) and one[length : length + 1] == other[length : length + 1]:
        length += 1
    return length


def _telling_prefix(symbol: str) -> int:
    """How much of an unversioned symbol tells whose it is: its namespace, or a few letters."""
    if found := re.match(r"_Z[A-Z]*(\d+)", symbol):
        return found.end() + int(found[1])
    return len(symbol) + 1 if symbol.startswith("_Z") else 4


def _newest_glibc(elf: SharedObject) -> str | None:
    numbers = []
    for versions in elf.needed_versions.values():
        numbers += re.findall(r"\bGLIBC_([\d.]+)", " ".join(versions))
    return max(numbers, key=version_order, default=None)


def _reader(files: NativeFiles, path: str) -> Callable[[], list[SharedObject]]:
    """A function that reads a file. It gives nothing for a linker script or a link's text."""

    def read() -> list[SharedObject]:
        is_tagged = bool(_TAGGED.search(path))
        with files.open(path) as stream:
            header = stream.read(20)
            if not header.startswith(b"\x7fELF"):
                return [SharedObject(_PROCESSORS[0], "", [], {}, {}, {}, True)] if is_tagged else []
            machine = int.from_bytes(header[18:], "big" if header[5:6] == b"\2" else "little")
            processor = _PROCESSORS.get(machine, f"processor {machine}")
            try:
                return [_read_shared_object(ELFFile(stream), processor)]
            except _FORMAT_ERRORS as error:
                damage = str(error) or type(error).__name__
                return [SharedObject(processor, "", [], {}, {}, {}, is_tagged, damage)]

    return read


def _read_shared_object(elf: ELFFile, processor: str) -> SharedObject:
    found = SharedObject(processor, "", [], {}, {}, {}, has_module=False)
    sections = _sections(elf, ("SHT_DYNAMIC", "SHT_GNU_verneed", "SHT_GNU_verdef"))
    if "SHT_DYNAMIC" not in sections:
        raise ELFError("it has no dynamic section")
    for tag in sections["SHT_DYNAMIC"].iter_tags():
        if tag["d_tag"] == "DT_NEEDED":
            found.needed.append(tag.needed)
        elif tag["d_tag"] == "DT_SONAME":
            found.soname = tag.soname

    needed = {}  # by the number of a symbol version: its library and its name
    if section := sections.get("SHT_GNU_verneed"):
        for library, versions in section.iter_versions():
            for version in versions:
                needed[version["vna_other"]] = (library.name, version.name)
                found.needed_versions.setdefault(library.name, []).append(version.name)
    if section := sections.get("SHT_GNU_verdef"):
        for version, names in section.iter_versions():
            if version["vd_ndx"] > 1:  # the first stands for no version
                found.versions[version["vd_ndx"]] = next(names).name

    for name, binding, is_defined, number in _symbols(elf):
        if is_defined:
            found.has_module |= name.startswith("PyInit_")
        elif binding == _GLOBAL and not name.startswith(("Py", "_Py")):
            library, version = needed.get(number, ("", ""))
            if not _ALWAYS_THERE.match(library):
                found.undefined[f"{name}@{version}"] = library
    return found


def _sections(elf: ELFFile, kinds: Iterable[str]) -> dict[str, Any]:
    """Sections by type. Others are not opened, since pyelftools parses a hash table at once."""
    found = {}
    for index in range(elf.num_sections()):
        kind = elf._get_section_header(index)["sh_type"]
        if kind in kinds:
            found[kind] = elf.get_section(index)
    return found


def _symbols(elf: ELFFile) -> Iterator[tuple[str, int, bool, int]]:
    """Each dynamic symbol's name, binding, whether the file defines it, and its version's number.

    The table is unpacked here, since pyelftools takes seconds for each large library.
    """
    sections = _sections(elf, ("SHT_DYNSYM", "SHT_GNU_versym"))
    if not (table := sections.get("SHT_DYNSYM")):
        return
    order = "<" if elf.little_endian else ">"
    numbers: Iterable[tuple[int, ...]] = repeat((0,))
    if versions := sections.get("SHT_GNU_versym"):
        numbers = struct.iter_unpack(f"{order}H", versions.data())
    names = table.stringtable.data().decode("latin-1")
    entries = struct.iter_unpack(order + _SYMBOL_LAYOUTS[elf.elfclass], table.data())
    for (start, info, section), (number,) in zip(entries, numbers, strict=False):
        yield names[start : names.find("\0", start)], info >> 4, section != 0, number & 0x7FFF
