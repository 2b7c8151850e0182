"""Names the sounds, pictures and buffer beside a game file, so that they replace nobody's files.

The game file lists their checksums, by which the next export knows its own.
"""

import json
import os
import re
import struct
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from ..errors import Warn, located
from .gltf_document import Document, read_gltf
from .output_files import checksum, free_name, is_among

_ENTRY = "mien_files"
_FBX_HEADER_BYTES = 2**20


class Placed(NamedTuple):
    checksums: dict[str, str]  # These are by each file's final name.
    renamed: dict[str, str]


def own_files(game_file: Path) -> dict[str, str]:
    """Return the side files of a game file that is about to be replaced, with their checksums."""
    try:
        if game_file.suffix.lower() == ".fbx":
            with game_file.open("rb") as file:
                found = re.search(rb"%b (\{.*?\})" % _ENTRY.encode(), file.read(_FBX_HEADER_BYTES))
            return dict(json.loads(found[1])) if found else {}
        document, _ = read_gltf(game_file)
        listed = dict(document["asset"].get("extras", {}).get(_ENTRY, {}))
        # Its buffer is a part of it, whoever wrote that.
        buffer = game_file.with_suffix(".bin")
        if any(unquote(item.get("uri", "")) == buffer.name for item in document.get("buffers", ())):
            listed[buffer.name] = checksum(buffer)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, struct.error):
        return {}
    return {name: value for name, value in listed.items() if Path(name).name == name}


def name_side_files(scratch: Path, final: Path, inputs: Collection[Path], warn: Warn) -> Placed:
    """Rename the files beside `scratch` for their move to `final`."""
    earlier = own_files(final)
    placed = Placed(
        {name: earlier[name] for name in earlier if os.path.isfile(final.parent / name)}, {}
    )
    for file in sorted(file for file in scratch.parent.iterdir() if file != scratch):
        name = free_name(file, final.parent, earlier, inputs)
        # A file of the user's that happens to be alike stays theirs.
        if name in earlier or not (final.parent / name).exists():
            placed.checksums[name] = checksum(file)
        if name != file.name:
            cause = f"this file is in use or is not Mien's to replace, so {name} is written instead"
            warn(located(cause, final.parent / file.name))
            placed.renamed[file.name] = name
            file.rename(file.with_name(name))
    return placed


def stale_sounds(
    final: Path, stems: Collection[str], written: Collection[str], inputs: Collection[Path]
) -> list[Path]:
    """Return the last export's untouched sounds for clips that now have another sound, or none."""
    earlier = ((final.parent / name, recorded) for name, recorded in own_files(final).items())
    return [
        file
        for file, recorded in earlier
        if file.stem in stems and file.name not in written and file.is_file()
        if checksum(file) == recorded and not is_among(file, inputs)
    ]


def note_in_gltf(document: Document, placed: Placed) -> None:
    for kind in ("buffers", "images"):
        for link in (link for link in document.json.get(kind, ()) if "uri" in link):
            if name := placed.renamed.get(unquote(link["uri"])):
                link["uri"] = quote(name)
    if placed.checksums:
        document.note(_ENTRY, placed.checksums)


def as_comment(placed: Placed) -> str:
    """Return the note for an FBX file's header."""
    return f"{_ENTRY} {json.dumps(placed.checksums)}" if placed.checksums else ""
