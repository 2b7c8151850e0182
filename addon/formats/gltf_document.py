"""A .glb, .gltf or .vrm file, opened to be added to and made smaller."""

import json
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from . import picture_tags

Json = dict[str, Any]

# These are glTF's numbers for its component types.
_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_CODES = {np.dtype(kind): code for code, kind in _TYPES.items()}
_KINDS = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_VERTICES, _INDICES = 34962, 34963
_WIDTHS = {kind: width for width, kind in _KINDS.items()}


def target_names(mesh: Json) -> list[str]:
    """Return the names of a mesh's morph targets. VRM 0.x keeps them on its primitives."""
    holders = (owner.get("extras") or {} for owner in (mesh, *mesh["primitives"]))
    return next(filter(None, (extras.get("targetNames") for extras in holders)), [])


def holders_of(name: str, part: Any) -> Iterator[Json]:
    """Yield every object in a part of a file, or in an extension of it, that has this entry."""
    if isinstance(part, dict):
        if name in part:
            yield part
        part = [value for key, value in part.items() if key != "extras"]
    for item in part if isinstance(part, list) else ():
        if isinstance(item, dict | list):
            yield from holders_of(name, item)


def read_gltf(path: Path) -> tuple[Json, bytes | None]:
    """Return a file's JSON, and the buffer that follows it if the file is binary."""
    if (stored := path.read_bytes())[:4] != b"glTF":
        return json.loads(stored), None
    (size,) = struct.unpack_from("<I", stored, 12)
    return json.loads(stored[20 : 20 + size]), stored[28 + size :]


def as_glb(document: Json, buffer: bytes) -> bytes:
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", len(buffer), b"BIN") + buffer
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


class Document:
    def __init__(self, path: Path) -> None:
        self.path, (self.json, buffer) = path, read_gltf(path)
        self._is_binary = buffer is not None
        if buffer is None:
            buffer = self._buffer_file().read_bytes()
        self._zeros: dict[object, int] = {}
        self._views = [
            buffer[(offset := view.get("byteOffset", 0)) : offset + view["byteLength"]]
            for view in self.json["bufferViews"]
        ]

    @property
    def meshes(self) -> list[Json]:
        return self.json.get("meshes", [])

    @property
    def targets(self) -> set[str]:
        return {name for mesh in self.meshes for name in target_names(mesh)}

    def use_extension(self, name: str) -> None:
        for kind in ("extensionsUsed", "extensionsRequired"):
            self.json[kind] = [*dict.fromkeys([*self.json.get(kind, ()), name])]

    def read(self, index: int) -> NDArray:
        """Return an accessor's rows, with any that are normalised as floats."""
        accessor = self.json["accessors"][index]
        kind, width = np.dtype(_TYPES[accessor["componentType"]]), _WIDTHS[accessor["type"]]
        rows = np.zeros((accessor["count"], width), kind)
        if "bufferView" in accessor:
            rows[:] = self._rows(accessor, kind, rows.shape)
        if sparse := accessor.get("sparse"):
            places, count = sparse["indices"], sparse["count"]
            changed = self._rows(places, np.dtype(_TYPES[places["componentType"]]), (count, 1))
            rows[changed[:, 0]] = self._rows(sparse["values"], kind, (count, width))
        return rows / np.iinfo(kind).max if accessor.get("normalized") else rows

    def add(self, rows: NDArray, has_range: bool = False) -> int:
        """Add an accessor that has these rows, and return its index."""
        return self._accessor(rows, has_range, {"bufferView": self._view(rows)})

    def add_indices(self, corners: NDArray) -> int:
        index = self.add(corners)
        self.json["bufferViews"][-1]["target"] = _INDICES
        return index

    def add_some(self, index: int, is_kept: NDArray) -> int:
        """Add an attribute of vertices like one that the file has, with only some of its rows."""
        accessor, rows = self.json["accessors"][index], self.read(index)[is_kept]
        if accessor.get("normalized"):
            return self.add_quantised(rows, _TYPES[accessor["componentType"]])
        if "bufferView" not in accessor:
            return self.add_sparse(rows, "min" in accessor)
        return self.add_attribute(rows, "min" in accessor)

    def add_attribute(self, rows: NDArray, has_range: bool = False) -> int:
        added = self.add(rows, has_range)
        self.json["bufferViews"][-1]["target"] = _VERTICES
        return added

    def add_quantised(self, rows: NDArray, kind: str) -> int:
        """Add an attribute of vertices as normalised integers, each row padded to four bytes."""
        whole = (rows * np.iinfo(kind).max).round().astype(kind)
        padded = np.pad(whole, ((0, 0), (0, -whole[0].nbytes % 4 // whole.itemsize)))
        view = self._view(padded)
        self.json["bufferViews"][view] |= {"byteStride": padded[0].nbytes, "target": _VERTICES}
        return self._accessor(whole, False, {"bufferView": view, "normalized": True})

    def add_sparse(self, rows: NDArray, has_range: bool = False) -> int:
        """Add an accessor that stores only the rows that are not zero. Integers are normalised."""
        if rows.any():
            return self._sparse(rows, has_range)
        if (kind := (rows.shape, rows.dtype, has_range)) not in self._zeros:
            self._zeros[kind] = self._sparse(rows, has_range)
        return self._zeros[kind]

    def _sparse(self, rows: NDArray, has_range: bool) -> int:
        kept = np.flatnonzero(rows.any(axis=1)).astype("<u2" if len(rows) < 2**16 else "<u4")
        kept = kept if len(kept) else np.zeros(1, kept.dtype)  # Some engines trip on an empty one.
        sparse = {
            "count": len(kept),
            "indices": {"bufferView": self._view(kept), "componentType": _CODES[kept.dtype]},
            "values": {"bufferView": self._view(rows[kept])},
        }
        normalised = {"normalized": True} if rows.dtype.kind == "i" else {}
        return self._accessor(rows, has_range, {"sparse": sparse, **normalised})

    def add_image(self, picture: bytes, about: Json) -> int:
        view = self._view(np.frombuffer(picture, np.uint8))
        self.json.setdefault("images", []).append(about | {"bufferView": view})
        return len(self.json["images"]) - 1

    def back_sparse_accessors(self) -> None:
        """Give each sparse accessor a view of zeros to start from, in place of none."""
        zeros: dict[tuple[int, int], int] = {}
        for accessor in (entry for entry in self.json["accessors"] if "bufferView" not in entry):
            item = np.dtype(_TYPES[accessor["componentType"]]).itemsize
            stride = -(-_WIDTHS[accessor["type"]] * item // 4) * 4
            if (shape := (accessor["count"], stride)) not in zeros:
                zeros[shape] = view = self._view(np.zeros(shape, np.uint8))
                self.json["bufferViews"][view] |= {"byteStride": stride, "target": _VERTICES}
            accessor["bufferView"] = zeros[shape]

    def note(self, name: str, value: object) -> None:
        """Keep a note of Mien's in the file's header."""
        self.json["asset"].setdefault("extras", {})[name] = value

    def save(self, name_side_files: Callable[[], None] = lambda: None) -> None:
        """Write the file. `name_side_files` is called once all that goes beside it is written."""
        self._drop_unused_accessors()
        self._strip_pictures()
        buffer = self._packed()
        if not self._is_binary:
            self._buffer_file().write_bytes(buffer)
        name_side_files()
        if self._is_binary:
            self.path.write_bytes(as_glb(self.json, buffer))
        else:
            self.path.write_text(json.dumps(self.json, separators=(",", ":")), encoding="ascii")

    def _strip_pictures(self) -> None:
        for image in self.json.get("images", ()):
            if "bufferView" in image:
                picture = picture_tags.stripped(self._views[image["bufferView"]])
                image["bufferView"] = self._view(np.frombuffer(picture, np.uint8))
            else:
                file = self.path.with_name(unquote(image["uri"]))
                file.write_bytes(picture_tags.stripped(file.read_bytes()))

    def _buffer_file(self) -> Path:
        return self.path.with_name(unquote(self.json["buffers"][0]["uri"]))

    def _rows(self, holder: Json, kind: np.dtype, shape: tuple[int, ...]) -> NDArray:
        view = self.json["bufferViews"][holder["bufferView"]]
        strides = view.get("byteStride", kind.itemsize * shape[1]), kind.itemsize
        content = self._views[holder["bufferView"]]
        return np.ndarray(shape, kind, content, holder.get("byteOffset", 0), strides)

    def _view(self, values: NDArray) -> int:
        self._views.append(values.tobytes())
        self.json["bufferViews"].append({"buffer": 0, "byteLength": values.nbytes})
        return len(self._views) - 1

    def _accessor(self, rows: NDArray, has_range: bool, storage: Json) -> int:
        accessor = {"componentType": _CODES[rows.dtype], "count": len(rows), **storage}
        if has_range:
            accessor |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        self.json["accessors"].append(accessor | {"type": _KINDS[rows.shape[1]]})
        return len(self.json["accessors"]) - 1

    def _accessor_uses(self) -> Iterator[tuple[Json, str]]:
        for primitive in (part for mesh in self.meshes for part in mesh["primitives"]):
            for holder in (primitive["attributes"], *primitive.get("targets", ())):
                yield from ((holder, name) for name in holder)
            yield primitive, "indices"
        yield from ((skin, "inverseBindMatrices") for skin in self.json.get("skins", ()))
        for sampler in (
            entry for clip in self.json.get("animations", ()) for entry in clip["samplers"]
        ):
            yield from ((sampler, "input"), (sampler, "output"))

    def _drop_unused_accessors(self) -> None:
        # Two primitives may hold the very same dictionary, which must be renumbered only once.
        uses = {(id(user), name): user for user, name in self._accessor_uses() if name in user}
        used = sorted({user[name] for (_, name), user in uses.items()})
        numbers = {old: new for new, old in enumerate(used)}
        for (_, name), holder in uses.items():
            holder[name] = numbers[holder[name]]
        self.json["accessors"] = [self.json["accessors"][old] for old in used]

    def _packed(self) -> bytes:
        """Return one buffer of the views that are still in use, sharing those that are alike."""
        accessors = self.json["accessors"]
        views: list[Json] = []
        buffer, placed = bytearray(), dict[tuple[bytes, Any], int]()
        vertices = {user[name] for user, name in self._accessor_uses() if name.isupper()}
        of_vertices = {accessors[index].get("bufferView") for index in vertices}
        for holder in [*holders_of("bufferView", {"accessors": None} | self.json)]:
            index = holder["bufferView"]
            view, content = self.json["bufferViews"][index], self._views[index]
            # Vertices and indices may not share a view with any other kind of data.
            key = content, (view.get("target") or index in of_vertices) and index + 1
            if key not in placed:
                placed[key] = len(views)
                views.append(view | {"byteOffset": len(buffer)})
                buffer += content + bytes(-len(content) % 4)
            holder["bufferView"] = placed[key]
        self.json["bufferViews"], self.json["buffers"][0]["byteLength"] = views, len(buffer)
        return bytes(buffer)
