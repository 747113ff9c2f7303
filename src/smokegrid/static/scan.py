"""Finding a file's imports without parsing it."""

import re

# Each of these starts with a literal, which makes the search quick.
_FROM = re.compile(rb"from[ \t]+(\w+)[\w.]*(?:[ \t]|\\\r?\n)+import\b")
_IMPORT = re.compile(rb"import\b((?:[\w., \t]|\\\r?\n)+)")
_FIRST_NAMES = re.compile(rb"(?:^|,)[\s\\]*(\w+)")
_IMPORTED = re.compile(r"import\b(?<!\wimport)[ \t]*(\([^)]*\)|[^\n;]*)")
_UNINDENTED_IMPORT = re.compile(
    r"\n(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import\b[ \t]*(\([^)]*\)|[^\n;]*)"
)
_UNINDENTED_DEFINITION = re.compile(
    r"\n(?:(?:class|def|async def) +(\w+)|(?!else\b|try\b)(\w+) *(?::[^=\n]+)?=(?!=))"
)

_BEFORE_IMPORT = re.compile(r"(?:^|[:;])\s*(?:from\b\s*([\w.]+)\s*)?$")
# Each branch starts with a literal, which lets the search skip ahead. "{3} would not.
_STRING_OR_COMMENT = re.compile(
    r"#[^\n]*"
    r'|"""(?:[^"\\]++|\\.|"(?!""))*+"""'
    r"|'''(?:[^'\\]++|\\.|'(?!''))*+'''"
    r'|"(?:[^"\\\n]++|\\.)*+"'
    r"|'(?:[^'\\\n]++|\\.)*+'",
    re.DOTALL,
)


def imported_words(code: bytes) -> list[str]:
    """Every word that may be the top-level module of an import, in strings and comments too."""
    words = set(_FROM.findall(code))
    for names in _IMPORT.findall(_FROM.sub(b"", code)):
        words.update(_FIRST_NAMES.findall(names))
    return sorted(word.decode() for word in words)


def scan_imports(code: bytes) -> list[str] | None:
    """The specs of a file's absolute imports, or None if only a parser can tell."""
    text = _without_strings(code)
    if text is None:
        return None
    specs = set()
    for found in _IMPORTED.finditer(text):
        line = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
        before = _BEFORE_IMPORT.search(line)
        if not before:
            continue
        module = before[1]
        for entry in found[1].strip("()").split(","):
            for name in entry.split()[:1]:
                specs.add(f"{module}:{name}".removesuffix(":*") if module else name)
    return sorted(spec for spec in specs if not spec.startswith("."))


def scan_module_level(code: bytes, module: str, is_package: bool) -> list[str]:
    """The modules and names, dotted, of the imports that stand in no block. Relative ones too."""
    text = "\n" + code.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    # Most of a file lies below its last import, and need not be searched for strings.
    last = max(text.rfind("\nfrom "), text.rfind("\nimport "))
    end = text.find("\n\n\n", last + 1)
    head = _STRING_OR_COMMENT.sub("", text[:end] if end > 0 else text)
    if '"' in head or "'" in head:
        head = _STRING_OR_COMMENT.sub("", text)
    found = []
    for dots, origin, names in _UNINDENTED_IMPORT.findall(head.replace("\\\n", " ")):
        parents = module.split(".")[: max(0, module.count(".") + 1 + is_package - len(dots))]
        prefix = [*(parents if dots else ()), *filter(None, [origin])]
        for entry in names.strip("()").split(","):
            for name in entry.split()[:1]:
                found.append(".".join([*prefix, name]).removesuffix(".*"))
    return found


def scan_names(code: bytes) -> list[str] | None:
    """The names that statements in no block define or import, or None if only a parser can tell."""
    text = _without_strings(code)
    if text is None or "\ndel " in text:
        return None
    names = set(map("".join, _UNINDENTED_DEFINITION.findall(f"\n{text}")))
    for _, _, imported in _UNINDENTED_IMPORT.findall(f"\n{text}"):
        for entry in imported.strip("()").split(","):
            names.update(word.partition(".")[0] for word in entry.split()[-1:])
    return sorted(names - {"*"})


def _without_strings(code: bytes) -> str | None:
    """The code without strings and comments; None if a quote or a bracket is then left over."""
    text = code.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    text = _STRING_OR_COMMENT.sub("", text).replace("\\\n", " ")
    is_paired = all(text.count(left) == text.count(right) for left, right in ("()", "[]", "{}"))
    return text if is_paired and '"' not in text and "'" not in text else None
