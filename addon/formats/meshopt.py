"""Unpacks glTF files that are compressed with meshopt, which most Blenders cannot import."""

import base64
import importlib
import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from ..errors import MienError
from .gltf_document import read_gltf

_EXTENSIONS = ("EXT_meshopt_compression", "KHR_meshopt_compression")
_MAX_BYTES = 2**31


def unpacked(path: Path, folder: Path) -> Path:
    """Return the file itself, or if it is compressed, a plain copy that is written in `folder`."""
    try:
        document, embedded = read_gltf(path)
        is_packed = set(_EXTENSIONS) & set(document.get("extensionsUsed", ()))
    except (ValueError, TypeError, AttributeError, struct.error):
        return path  # Blender's importer says what is wrong with it.
    if not is_packed:
        return path
    try:
        decoder = importlib.import_module("meshopt")
    except ImportError as error:
        cause = "it is compressed with meshopt, which needs Mien's zip for your platform"
        raise MienError(cause, path) from error
    try:
        plain = _plain_buffer(
            document,
            [_buffer(entry, embedded or b"", path) for entry in document["buffers"]],
            decoder,
        )
    except (ValueError, LookupError, TypeError, RuntimeError) as error:
        raise MienError(f"its meshopt data is damaged: {error}", path) from error
    (folder / "plain.bin").write_bytes(plain)
    document["buffers"] = [{"uri": "plain.bin", "byteLength": len(plain)}]
    for kind in ("extensionsUsed", "extensionsRequired"):
        document[kind] = [name for name in document.get(kind, ()) if name not in _EXTENSIONS]
    for image in document.get("images", ()):
        if not image.get("uri", "data:").startswith("data:"):
            image["uri"] = quote(str(path.absolute().parent / unquote(image["uri"])))
    (copy := folder / f"{path.stem}.gltf").write_text(json.dumps(document), encoding="utf-8")
    return copy


def _buffer(entry: dict[str, Any], embedded: bytes, path: Path) -> bytes:
    if (uri := entry.get("uri")) is None or entry.get("extensions", {}).keys() & _EXTENSIONS:
        return embedded  # A fallback buffer is never read, and need not exist.
    if uri.startswith("data:"):
        return base64.b64decode(uri.partition(",")[2])
    return (path.parent / unquote(uri)).read_bytes()


def _plain_buffer(document: dict[str, Any], buffers: list[bytes], decoder: Any) -> bytearray:
    """Return all the views' data, decoded, and point the views into it."""
    plain = bytearray()
    for view in document["bufferViews"]:
        packed = next(
            filter(None, (view.get("extensions", {}).pop(name, None) for name in _EXTENSIONS)), None
        )
        source = packed or view
        data = buffers[source["buffer"]][
            (start := source.get("byteOffset", 0)) : start + source["byteLength"]
        ]
        if packed:
            if len(plain) + packed["count"] * packed["byteStride"] > _MAX_BYTES:
                raise ValueError(f"it unpacks to more than {_MAX_BYTES >> 30} GB")
            settings = packed["count"], packed["byteStride"], packed["mode"], packed.get("filter")
            data = decoder.decode_gltf_buffer(data, *settings).tobytes()
        view |= {"buffer": 0, "byteOffset": len(plain), "byteLength": len(data)}
        plain += data + bytes(-len(data) % 4)
    return plain
