"""The user's own expressions, characters and layouts: JSON files, named for their entries."""

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from ..errors import MienError, quoted, unknown
from ..model.emotions import RESERVED
from ..model.persona import OCTANTS, Persona, octant_place
from ..model.presets import ALIASES
from ..resources import PRESETS, settings_folder
from . import layouts, personas, saved_expressions
from .json_documents import read_document, write_document

_Entry = TypeVar("_Entry")
_MAX_NAME_LENGTH = 48
_DEVICES = r"(con|prn|aux|nul|com\d|lpt\d)"  # No file can be called that on Windows.
_OCTANT_OF = {
    spelling.lower(): code for code, title in OCTANTS.items() for spelling in (code, title)
}


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip()).casefold()


class PresetFolder(Mapping[str, _Entry]):
    """A folder of presets by name, in any letter case. A file is read only when it is asked for."""

    def __init__(
        self,
        kind: str,
        folder: Path,
        parse: Callable[[Any], _Entry],
        as_document: Callable[[_Entry], dict[str, Any]],
        reserved: Collection[str] = (),
    ) -> None:
        self.folder, self._kind, self._reserved = folder, kind, reserved
        self._parse, self._as_document = parse, as_document
        self._files: dict[str, Path] = {}
        self._read: dict[Path, _Entry] = {}
        self._list()

    def __iter__(self) -> Iterator[str]:
        return (path.stem for path in self._files.values())

    def __len__(self) -> int:
        return len(self._files)

    def __contains__(self, name: object) -> bool:
        return _folded(str(name)) in self._files

    def __getitem__(self, name: str) -> _Entry:
        if (path := self._file(name)) not in self._read:
            self._read[path] = read_document(path, self._parse)
        return self._read[path]

    def picture(self, name: str) -> Path:
        """Return where its thumbnail is, if it has one."""
        return self._file(name).with_suffix(".png")

    def save(self, name: str, entry: _Entry, overwrite: bool = False) -> None:
        path = self._file(name) if overwrite and name in self else self._new_file(name)
        write_document(path, self._as_document(entry))
        self._list()

    def rename(self, name: str, new_name: str) -> None:
        old = self._file(name)
        new = self._new_file(new_name, may_be=old)
        self._change(old, lambda path: path.rename(new.with_suffix(path.suffix)))

    def delete(self, name: str) -> None:
        self._change(self._file(name), Path.unlink)

    def close(self) -> None:
        self._files = {}

    def _list(self) -> None:
        self._files = {_folded(path.stem): path for path in sorted(self.folder.glob("*.json"))}
        self._read.clear()

    def _file(self, name: str) -> Path:
        if name in self:
            return self._files[_folded(name)]
        if _folded(name) in self._reserved:
            raise MienError(f"{quoted(name)} comes with Mien, and cannot be changed")
        raise MienError(
            unknown(f"saved {self._kind}", name, self)
            if self
            else f"there is no saved {self._kind} {quoted(name)}"
        )

    def _new_file(self, name: str, may_be: Path | None = None) -> Path:
        name = name.strip()
        if not re.fullmatch(rf"\w[\w '()+,-]{{0,{_MAX_NAME_LENGTH - 1}}}", name) or re.fullmatch(
            _DEVICES, name.lower()
        ):
            rule = f"up to {_MAX_NAME_LENGTH} letters, digits, spaces and hyphens"
            raise MienError(f"{quoted(name)} cannot name a file; use {rule}")
        if _folded(name) in self._reserved:
            raise MienError(f"{quoted(name)} comes with Mien; choose another name")
        if self._files.get(_folded(name), may_be) != may_be:
            raise MienError(f"there is a saved {self._kind} {quoted(name)} already")
        return self.folder / f"{name}.json"

    def _change(self, path: Path, change: Callable[[Path], object]) -> None:
        try:
            for file in filter(Path.exists, (path, path.with_suffix(".png"))):
                change(file)
        except OSError as error:
            raise MienError(f"cannot be changed: {error.strerror}", path) from error
        finally:
            self._list()


class Library:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = Path(os.environ.get("MIEN_LIBRARY") or folder or settings_folder() / "mien")
        character_files = personas.parse, personas.as_document
        self._shipped = PresetFolder("character", PRESETS / "characters", *character_files)
        self.characters = PresetFolder(
            "character", self.folder / "characters", *character_files, {*_OCTANT_OF, *self._shipped}
        )
        self.expressions = PresetFolder(
            "expression",
            self.folder / "expressions",
            saved_expressions.parse,
            saved_expressions.as_document,
            {*RESERVED, *ALIASES, "neutral"},
        )

        layout_files = layouts.parse, layouts.as_document
        self._shipped_layouts = PresetFolder("layout", PRESETS / "layouts", *layout_files)
        self.layouts = PresetFolder(
            "layout", self.folder / "layouts", *layout_files, {*self._shipped_layouts}
        )

    def layout_names(self) -> list[str]:
        return [*self._shipped_layouts, *self.layouts]

    def layout(self, name: str) -> layouts.Layout:
        for presets in (self._shipped_layouts, self.layouts):
            if name in presets:
                return presets[name]
        raise MienError(unknown("layout", name, self.layout_names()))

    def character_names(self) -> list[str]:
        return [*(title.lower() for title in OCTANTS.values()), *self._shipped, *self.characters]

    def character(self, name: str) -> Persona:
        """Return one of Wiggins' octants, a shipped character, or a saved one."""
        if code := _OCTANT_OF.get(re.sub("[ _]", "-", _folded(name))):
            return Persona(octant_place(code), {"link": "off"})
        for presets in (self._shipped, self.characters):
            if name in presets:
                return presets[name]
        raise MienError(unknown("character", name, self.character_names()))

    def character_or_file(self, written: str | os.PathLike[str]) -> Persona:
        if Path(written).suffix.lower() == ".json":
            return read_document(Path(written), personas.parse)
        return self.character(str(written))


class ClosedLibrary(Library):
    """A library with no files in it, for scripts that come from the network."""

    def __init__(self) -> None:
        super().__init__()
        for presets in (self.expressions, self.characters, self._shipped):
            presets.close()
