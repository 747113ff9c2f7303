"""Making a wheel of files that are already installed."""

import base64
import csv
import hashlib
import io
import os
import secrets
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO

_INSTALLERS_OWN = ("RECORD", "INSTALLER", "REQUESTED", "direct_url.json", "uv_cache.json")


def write_wheel(target: Path, info: str, members: Mapping[str, Path | bytes]) -> None:
    """Write a wheel whose .dist-info folder is ``info``. Equal members give an equal file."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft, record = target.with_name(f".{secrets.token_hex(4)}.tmp"), io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    skipped = {f"{info}/{name}" for name in _INSTALLERS_OWN}
    names = sorted(members.keys() - skipped, key=lambda name: (name.startswith(info), name))
    try:
        with zipfile.ZipFile(draft, "w") as archive:
            for name in names:
                rows.writerow([name, *_add(archive, name, members[name])])
            rows.writerow([f"{info}/RECORD", "", ""])
            _add(archive, f"{info}/RECORD", record.getvalue().encode())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _add(archive: zipfile.ZipFile, name: str, content: Path | bytes) -> tuple[str, int]:
    """Add one member, and return its hash and size as RECORD gives them."""
    entry, sha, mode = zipfile.ZipInfo(name), hashlib.sha256(), 0o100644
    source: IO[bytes]
    if isinstance(content, Path):
        entry.file_size, source = content.stat().st_size, content.open("rb")
        if os.access(content, os.X_OK):
            mode = 0o100755
    else:
        entry.file_size, source = len(content), io.BytesIO(content)
    entry.external_attr = mode << 16
    with source, archive.open(entry, "w") as sink:
        while block := source.read(2**22):
            sha.update(block)
            sink.write(block)
    return f"sha256={base64.urlsafe_b64encode(sha.digest()).decode().rstrip('=')}", entry.file_size
