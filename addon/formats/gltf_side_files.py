"""Names the buffer, pictures and sounds beside a glTF file, so that they replace nobody's files.

The file lists their checksums in its `asset.extras`, by which the next export knows its own.
"""

import os
import struct
from collections.abc import Collection
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from ..errors import Warn, located
from .gltf_document import read_gltf
from .output_files import checksum, free_name

_ENTRY = "mien_files"


def settle(
    document: dict[str, Any],
    scratch: Path,
    final: Path,
    inputs: Collection[Path],
    warn: Warn,
    renamed: dict[str, str],
) -> None:
    """Rename the files beside `scratch` for their move to `final`, and note them in `document`."""
    own = _own_files(final)
    checksums = {name: own[name] for name in own if os.path.isfile(final.parent / name)}
    links = [
        item for kind in ("buffers", "images") for item in document.get(kind, ()) if "uri" in item
    ]
    for file in sorted(file for file in scratch.parent.iterdir() if file != scratch):
        name = free_name(file, final.parent, own, inputs)
        # A file of the user's that happens to be alike stays theirs.
        if name in own or not (final.parent / name).exists():
            checksums[name] = checksum(file)
        if name != file.name:
            cause = f"this file is in use or is not Mien's to replace, so {name} is written instead"
            warn(located(cause, final.parent / file.name))
            renamed[file.name] = name
            file.rename(file.with_name(name))
            for link in (link for link in links if unquote(link["uri"]) == file.name):
                link["uri"] = quote(name)
    if checksums:
        document["asset"].setdefault("extras", {})[_ENTRY] = checksums


def _own_files(path: Path) -> dict[str, str]:
    """Return the side files of the glTF file that is about to be replaced, with their checksums."""
    try:
        document, _ = read_gltf(path)
        own = dict(document["asset"].get("extras", {}).get(_ENTRY, {}))
        # Its buffer is a part of it, whoever wrote that.
        buffer = path.with_suffix(".bin")
        if any(unquote(item.get("uri", "")) == buffer.name for item in document.get("buffers", ())):
            own[buffer.name] = checksum(buffer)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, struct.error):
        return {}
    return own
