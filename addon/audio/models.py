"""The large models that a user may fetch: where they are kept, and which of them are Mien's."""

import os
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from ..errors import MienError, quoted, unknown
from ..jobs import Job, scale_progress
from ..resources import PRESETS, settings_folder, table
from . import hub
from .hub import File

VOICE = "voice"
_VOICE_NAME = re.compile(r"(([a-z]{2,3})_[A-Z]{2})-(\w+)-(x_low|low|medium|high)")
_VOICE_REPOSITORY = "rhasspy/piper-voices"
_RECEIPT = "fetched.txt"  # Each line has the hash, the size and the name of a file that Mien wrote.


@dataclass(frozen=True)
class Model:
    name: str
    kind: str
    about: str
    licence: str
    repository: str
    files: tuple[File, ...]  # A voice that is not in the table has no known sizes or hashes.
    revision: str = "main"
    language: str = ""  # A voice has this, unless its name begins with it.

    @property
    def is_shipped(self) -> bool:
        return not self.files

    @property
    def megabytes(self) -> float:
        listed_bytes = sum(file.bytes for file in self.files)
        return (listed_bytes or sum(path.stat().st_size for path in self.paths() or ())) / 1e6

    def paths(self) -> list[Path] | None:
        """Return its files, which may lie loose in the folder, or None if it is not fetched."""
        for place in (folder() / self.name, folder()):
            paths = [place / file.name for file in self.files]
            if all(path.is_file() for path in paths):
                return paths
        return None

    def required_paths(self) -> list[Path]:
        if (paths := self.paths()) is None:
            advice = f"run `mien models fetch {self.name}`, or use Mien's preferences"
            raise MienError(f"the model {quoted(self.name)} has not been fetched; {advice}")
        return paths


# Inside Blender, the add-on's preferences put their own choice here.
chosen_folder: list[Callable[[], Path]] = []


def folder() -> Path:
    if named := os.environ.get("MIEN_MODELS"):
        return Path(named)
    return chosen_folder[-1]() if chosen_folder else settings_folder() / "mien" / "models"


def _table() -> dict[str, Any]:
    return table(PRESETS / "models.json")["models"]


def _composed(name: str) -> str:
    """Join accents to their letters, as the hub does. A Mac may list them apart."""
    return unicodedata.normalize("NFC", name)


def is_voice_name(name: str) -> bool:
    return _VOICE_NAME.fullmatch(_composed(name)) is not None


def named(name: str) -> Model:
    if row := _table().get(name := _composed(name)):
        return Model(name, **row | {"files": tuple(File(**file) for file in row["files"])})
    if (parts := _VOICE_NAME.fullmatch(name)) is None:
        raise MienError(unknown("model", name, _table()))
    stem = f"{parts[2]}/{parts[1]}/{parts[3]}/{parts[4]}/{name}"
    files = File(f"{stem}.onnx"), File(f"{stem}.onnx.json")
    return Model(
        name, VOICE, "A Piper voice", "see its model card on the hub", _VOICE_REPOSITORY, files
    )


def listed() -> list[Model]:
    """Return the models in the table, and any other voices that are in the folder."""
    present = sorted(_composed(path.name).removesuffix(".onnx") for path in folder().glob("*_*-*"))
    return [*map(named, dict.fromkeys([*_table(), *filter(is_voice_name, present)]))]


def fetched(kind: str) -> list[Model]:
    return [model for model in listed() if model.kind == kind and model.paths()]


def damaged(path: Path) -> MienError:
    return MienError("this model is damaged or incomplete; fetch it again", path)


def fetch(model: Model) -> Job[None]:
    """Download what a model lacks. Nothing of it is used until all has come and been checked.

    A file that is in the way, and is not one that Mien fetched, is kept under another name.
    """
    yield 0.0
    if model.is_shipped:
        return
    place = folder() / model.name
    files = model.files if model.files[0].hash else hub.described(model.repository, model.files)
    lacking = [file for file in files if not file.matches(place / file.name)]
    total, done = sum(file.bytes for file in lacking) / 0.99, 0
    place.mkdir(parents=True, exist_ok=True)
    try:
        for file in lacking:
            job = hub.download(model.repository, model.revision, file, _partial(place, file))
            yield from scale_progress(job, done / total, file.bytes / total)
            done += file.bytes
    finally:
        with suppress(OSError):
            place.rmdir()  # This succeeds only if nothing has come.
    yield 1.0
    ours = _fetched_files(model)
    for file in lacking:
        if (path := place / file.name).exists() and path not in ours:
            spare = (path.with_name(f"{path.name}.old{number}") for number in count(1))
            path.rename(next(name for name in spare if not name.exists()))
        _partial(place, file).replace(path)
    rows = (f"{file.hash} {file.bytes} {file.name}\n" for file in files)
    (place / _RECEIPT).write_text("".join(rows), encoding="utf-8")


def remove(model: Model) -> None:
    """Delete the files that Mien fetched, if they are unchanged. All others are the user's."""
    place = folder() / model.name
    partial = [*place.glob(_partial(place, File("", hash="*")).name)]
    if not (ours := _fetched_files(model)) and not partial:
        if model.is_shipped:
            raise MienError(f"{quoted(model.name)} comes with Mien, and cannot be removed")
        cause = f"Mien did not fetch these files of {quoted(model.name)}, so delete them yourself"
        raise MienError(cause, model.required_paths()[0].parent)
    for path in (*ours, *partial, place / _RECEIPT):
        path.unlink(missing_ok=True)
    with suppress(OSError):
        place.rmdir()


def _partial(place: Path, file: File) -> Path:
    return place / f".{file.hash}.partial"


def _fetched_files(model: Model) -> set[Path]:
    """Return the files in the model's own folder that are as the table or the receipt has them."""
    place, known = folder() / model.name, set(model.files)
    if (receipt := place / _RECEIPT).is_file():
        rows = re.findall(r"(\w+) (\d+) (.+)", receipt.read_text("utf-8", errors="replace"))
        known |= {File(name, int(size), digest) for digest, size, name in rows}
    return {place / file.name for file in known if file.matches(place / file.name)}
