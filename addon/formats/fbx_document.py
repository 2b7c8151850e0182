"""An FBX file that Blender has written, opened to mend what its exporter has no setting for."""

import importlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from ..maths import Floats, Mask

# Each letter is FBX's for a type, and has the method of Blender's encoder that writes it.
_WRITERS = {
    "B": "bool", "C": "char", "Z": "int8", "Y": "int16", "I": "int32", "L": "int64",
    "F": "float32", "D": "float64", "R": "bytes", "S": "string", "i": "int32_array",
    "l": "int64_array", "f": "float32_array", "d": "float64_array", "b": "bool_array",
    "c": "byte_array",
}  # fmt: skip
_CLASS = b"\0\1"  # This stands between an element's name and its class.
_STILL = 2e-5  # This is in metres, degrees or percent.
Element = Any  # It has an `id`, `props`, `props_type` and child `elems`.


class Document:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._root, self._version = importlib.import_module("io_scene_fbx.parse_fbx").parse(
            str(path)
        )
        self._objects = {
            element.props[0]: element for element in _child(self._root, b"Objects").elems
        }
        self._parts: dict[int, list[Element]] = defaultdict(list)
        for link in _child(self._root, b"Connections").elems:
            self._parts[link.props[2]].append(self._objects[link.props[1]])

    def set_take(self, label: str, name: str, stretch: float) -> None:
        """Rename the take that is called `label`, multiply its times, and thin its holds."""
        (stack,) = (
            candidate for candidate in self._all(b"AnimationStack") if _name(candidate) == label
        )
        for element in (stack, *self._parts[stack.props[0]]):
            element.props[1] = name.encode() + _CLASS + element.props[1].partition(_CLASS)[2]
        for setting in _child(stack, b"Properties70").elems:
            setting.props[4] = round(setting.props[4] * stretch)
        for curve in self._below(stack, 3):
            times, values = (_child(curve, field).props for field in (b"KeyTime", b"KeyValueFloat"))
            kept = _ends_of_holds(np.asarray(values[0]))
            times[0] = (np.asarray(times[0])[kept] * stretch).round().astype(np.int64)
            values[0] = np.asarray(values[0])[kept]
            _child(curve, b"KeyAttrRefCount").props[0] = np.array([kept.sum()], np.int32)
        # A take that has been renamed may now have another's label.
        take = [
            entry
            for entry in _child(self._root, b"Takes").elems
            if entry.props[0] == label.encode()
        ][-1]
        take.props[0], _child(take, b"FileName").props[0] = name.encode(), f"{name}.tak".encode()
        for span in (_child(take, b"LocalTime"), _child(take, b"ReferenceTime")):
            span.props[:] = [round(time * stretch) for time in span.props]

    def fill_shape_normals(self, normals: Callable[[str, str | None], Floats]) -> None:
        """Give blend shapes their changes of normals, where an older exporter has written zeros.

        `normals` gives those of a mesh in one of its shapes, or with None, at rest.
        """
        for geometry in self._all(b"Geometry"):
            if geometry.props[2] != b"Mesh":
                continue
            shapes = [
                element for element in self._below(geometry, 3) if element.props[2] == b"Shape"
            ]
            if not shapes or any(np.any(_child(shape, b"Normals").props[0]) for shape in shapes):
                continue
            resting = normals(_name(geometry), None)
            for shape in shapes:
                changes = normals(_name(geometry), _name(shape)) - resting
                _child(shape, b"Normals").props[0] = changes[
                    _child(shape, b"Indexes").props[0]
                ].ravel()

    def dim_highlights(self) -> None:
        """Make each material's highlights a dim grey.

        The exporter gives them the material's own colour, which makes skin look wet.
        """
        for material in self._all(b"Material"):
            settings = {
                setting.props[0]: setting.props
                for setting in _child(material, b"Properties70").elems
            }
            if b"SpecularColor" in settings:
                # At its usual factor of 0.25 a surface reflects 4%, which is 0.22 in sRGB.
                factor = settings.get(b"SpecularFactor", [0.25])[-1]
                settings[b"SpecularColor"][4:] = [(0.16 * factor) ** (1 / 2.2)] * 3

    def strip_folders(self) -> None:
        """Take out the paths of the .blend file and the textures, which tell of the user's disk."""
        for element in (*self._all(b"Texture"), *self._all(b"Video")):
            for entry in element.elems:
                if entry.id in (b"FileName", b"Filename", b"RelativeFilename"):
                    entry.props[0] = _file_name(entry.props[0])
            for setting in _child(element, b"Properties70").elems:
                if setting.props[0] == b"Path":
                    setting.props[4] = _file_name(setting.props[4])
        for setting in _child(self._scene_info, b"Properties70").elems:
            if setting.props[0].endswith(b"ApplicationNativeFile"):
                setting.props[4] = b""

    def set_comment(self, text: str) -> None:
        _child(_child(self._scene_info, b"MetaData"), b"Comment").props[0] = text.encode()

    def save(self) -> None:
        encoder = importlib.import_module("io_scene_fbx.encode_bin")

        def encoded(element: Element) -> Any:
            result = encoder.FBXElem(element.id)
            for letter, value in zip(element.props_type, element.props, strict=True):
                getattr(result, f"add_{_WRITERS[chr(letter)]}")(value)
            result.elems.extend(map(encoded, element.elems))
            return result

        with encoder.FBXElem.enable_multithreading_cm():
            root = encoded(self._root)
        encoder.write(str(self._path), root, self._version)

    @property
    def _scene_info(self) -> Element:
        return _child(_child(self._root, b"FBXHeaderExtension"), b"SceneInfo")

    def _all(self, kind: bytes) -> Iterator[Element]:
        return (element for element in self._objects.values() if element.id == kind)

    def _below(self, element: Element, depth: int) -> list[Element]:
        """Return what is connected to an element through so many links."""
        found = [element]
        for _ in range(depth):
            found = [part for parent in found for part in self._parts[parent.props[0]]]
        return found


def _ends_of_holds(values: Floats) -> Mask:
    """Mark the keys that are not in the middle of a run of equal values."""
    changes = np.diff(np.round((values - values[0]) / _STILL)) != 0
    return np.append(True, changes) | np.append(changes, True)


def _child(element: Element, name: bytes) -> Element:
    return next(child for child in element.elems if child.id == name)


def _name(element: Element) -> str:
    return element.props[1].partition(_CLASS)[0].decode()


def _file_name(path: bytes) -> bytes:
    return PureWindowsPath(path.decode()).name.encode()
