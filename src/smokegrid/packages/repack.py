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

_INSTALLERS_OWN = ("RECORD", "INSTALLER", "REQUESTED", "direct_url.json", "uv_cache.json")


def write_wheel(target: Path, info: str, members: Mapping[str, Path | bytes]) -> None:
    """``info`` is the name of the .dist-info folder. Equal members give an equal file."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft, record = target.with_name(f".{secrets.token_hex(4)}.tmp"), io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    skipped = {f"{info}/{name}" for name in _INSTALLERS_OWN}
    try:
        with zipfile.ZipFile(draft, "w") as archive:
            for name in sorted(members.keys() - skipped, key=lambda x: (x.startswith(info), x)):
                rows.writerow([name, *_add(archive, name, members[name])])
            rows.writerow([f"{info}/RECORD", "", ""])
            _add(archive, f"{info}/RECORD", record.getvalue().encode())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _add(archive: zipfile.ZipFile, name: str, content: Path | bytes) -> tuple[str, int]:
    entry, sha = zipfile.ZipInfo(name), hashlib.sha256()
    is_file = isinstance(content, Path)
    entry.external_attr = (0o100755 if is_file and os.access(content, os.X_OK) else 0o100644) << 16
    entry.file_size = content.stat().st_size if isinstance(content, Path) else len(content)
    with (
        content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as source,
        archive.open(entry, "w") as sink,
    ):
        while block := source.read(2**22):
            sha.update(block)
            sink.write(block)
    return f"sha256={base64.urlsafe_b64encode(sha.digest()).decode().rstrip('=')}", entry.file_size
