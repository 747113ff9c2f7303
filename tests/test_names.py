"""One of each concept: a type's name leads to one definition."""

import re
from collections import defaultdict
from pathlib import Path

import smokegrid

PACKAGE = Path(smokegrid.__file__).parent
CLASS_OR_ALIAS = re.compile(r"^(?:class ([A-Z]\w*)|([A-Z][a-z]\w*) = (?!TypeVar))", re.MULTILINE)


def test_no_type_name_is_defined_twice():
    files = defaultdict(list)
    for file in PACKAGE.rglob("*.py"):
        for found in CLASS_OR_ALIAS.finditer(file.read_text()):
            files[found[1] or found[2]].append(str(file.relative_to(PACKAGE)))
    assert "Case" in files
    assert {name: places for name, places in files.items() if len(places) > 1} == {}
