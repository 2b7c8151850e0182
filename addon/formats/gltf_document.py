"""A .glb or .gltf file that Blender's exporter wrote, opened to be added to and made smaller."""

import json
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

# These are glTF's numbers for its component types.
_UNSIGNED_BYTE, _UNSIGNED_SHORT, _UNSIGNED_INT, _FLOAT = 5121, 5123, 5125, 5126
_INDICES = {_UNSIGNED_BYTE: "u1", _UNSIGNED_SHORT: "<u2", _UNSIGNED_INT: "<u4"}
_KINDS = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}
_MIN_NORMAL_CHANGE = 0.012  # A normal that turns by fewer radians than this shades the same.


def target_names(mesh: dict[str, Any]) -> list[str]:
    return mesh.get("extras", {}).get("targetNames", [])


def read_gltf(path: Path) -> tuple[dict[str, Any], bytes | None]:
    """Return a file's JSON, and the buffer that follows it if the file is binary."""
    if (stored := path.read_bytes())[:4] != b"glTF":
        return json.loads(stored), None
    (size,) = struct.unpack_from("<I", stored, 12)
    return json.loads(stored[20 : 20 + size]), stored[28 + size :]


class Document:
    def __init__(self, path: Path) -> None:
        self._path, (self.json, buffer) = path, read_gltf(path)
        self._is_binary = buffer is not None
        if buffer is None:
            buffer = self._buffer_file().read_bytes()
        views = self.json["bufferViews"]
        self._views = [
            buffer[(offset := view.get("byteOffset", 0)) : offset + view["byteLength"]]
            for view in views
        ]

    @property
    def targets(self) -> set[str]:
        return {name for mesh in self.json.get("meshes", ()) for name in target_names(mesh)}

    def accessor(self, values: NDArray, width: int) -> int:
        flat = values.astype("<f4").ravel()
        accessor = {
            "bufferView": self._view(flat),
            "componentType": _FLOAT,
            "count": len(flat) // width,
            "type": _KINDS[width],
        }
        if values.ndim == 1:  # An accessor of times must state its range.
            accessor |= {"min": [float(flat[0])], "max": [float(flat[-1])]}
        self.json["accessors"].append(accessor)
        return len(self.json["accessors"]) - 1

    def thin_normals(self) -> None:
        """Drop the tiny changes of normals that rounding leaves in the sparse targets."""
        primitives = (
            primitive for mesh in self.json.get("meshes", ()) for primitive in mesh["primitives"]
        )
        targets = (target for primitive in primitives for target in primitive.get("targets", ()))
        for index in {target["NORMAL"] for target in targets if "NORMAL" in target}:
            changes = self._vectors(accessor := self.json["accessors"][index])
            rows = np.flatnonzero(np.linalg.norm(changes, axis=1) > _MIN_NORMAL_CHANGE)
            rows = rows if len(rows) else np.zeros(1, int)  # Some engines trip on an empty target.
            kind = _UNSIGNED_SHORT if len(changes) < 2**16 else _UNSIGNED_INT
            for name in ("bufferView", "byteOffset", "min", "max"):
                accessor.pop(name, None)
            accessor["sparse"] = {
                "count": len(rows),
                "indices": {
                    "bufferView": self._view(rows.astype(_INDICES[kind])),
                    "componentType": kind,
                },
                "values": {"bufferView": self._view(changes[rows])},
            }

    def save(self, name_side_files: Callable[[dict[str, Any]], None]) -> None:
        """Write the file. `name_side_files` is called once all that goes beside it is written."""
        for node in (node for node in self.json["nodes"] if "mesh" in node):
            # The exporter has named the mesh after its temporary copy.
            self.json["meshes"][node["mesh"]]["name"] = node["name"]
        buffer = self._packed()
        if not self._is_binary:
            self._buffer_file().write_bytes(buffer)
        name_side_files(self.json)
        text = json.dumps(self.json, separators=(",", ":")).encode()
        if not self._is_binary:
            self._path.write_bytes(text)
            return
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(buffer), b"BIN") + buffer
        self._path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)

    def _buffer_file(self) -> Path:
        return self._path.with_name(unquote(self.json["buffers"][0]["uri"]))

    def _view(self, values: NDArray) -> int:
        self._views.append(values.tobytes())
        self.json["bufferViews"].append({"buffer": 0, "byteLength": values.nbytes})
        return len(self._views) - 1

    def _vectors(self, accessor: dict[str, Any]) -> NDArray:
        def read(holder: dict[str, Any], kind: str, count: int) -> NDArray:
            return np.frombuffer(
                self._views[holder["bufferView"]], kind, count, holder.get("byteOffset", 0)
            )

        vectors = np.zeros((accessor["count"], 3), "<f4")
        if "bufferView" in accessor:
            vectors[:] = read(accessor, "<f4", vectors.size).reshape(-1, 3)
        if sparse := accessor.get("sparse"):
            rows = read(
                sparse["indices"], _INDICES[sparse["indices"]["componentType"]], sparse["count"]
            )
            vectors[rows] = read(sparse["values"], "<f4", 3 * len(rows)).reshape(-1, 3)
        return vectors

    def _packed(self) -> bytes:
        """Return one buffer of the views that are still in use, sharing those that are alike."""
        accessors = self.json["accessors"]
        sparse = (
            accessor["sparse"][part]
            for accessor in accessors
            if "sparse" in accessor
            for part in ("indices", "values")
        )
        views: list[dict[str, Any]] = []
        buffer, placed = bytearray(), dict[tuple[bytes, Any], int]()
        for holder in (*accessors, *sparse, *self.json.get("images", ())):
            if (index := holder.get("bufferView")) is not None:
                view, content = self.json["bufferViews"][index], self._views[index]
                # A view of vertices serves one accessor, unless it states a stride.
                key = content, view.get("target") and id(holder)
                if key not in placed:
                    placed[key] = len(views)
                    views.append(view | {"byteOffset": len(buffer)})
                    buffer += content + bytes(-len(content) % 4)
                holder["bufferView"] = placed[key]
        self.json["bufferViews"], self.json["buffers"][0]["byteLength"] = views, len(buffer)
        return bytes(buffer)
