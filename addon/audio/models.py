"""The large models that a user may fetch: where they are kept, and getting them from the hub."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import MienError, quoted, unknown
from ..jobs import Job, scale_progress
from ..resources import PRESETS, VERSION, settings_folder, table

VOICE, RECOGNISER = "voice", "recogniser"
_VOICE_NAME = re.compile(r"(([a-z]{2,3})_[A-Z]{2})-(\w+)-(x_low|low|medium|high)")
_VOICE_REPOSITORY = "rhasspy/piper-voices"
_BLOCK_BYTES, _MAX_BYTES, _TIMEOUT_SECONDS = 2**18, 2**30, 30


class File(NamedTuple):
    path: str  # This is its path in the repository.
    bytes: int = 0  # A voice that is not in the table has no known size or checksum.
    sha256: str = ""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


@dataclass(frozen=True)
class Model:
    name: str
    kind: str
    about: str
    licence: str
    repository: str
    files: tuple[File, ...]

    @property
    def megabytes(self) -> float:
        paths = self.paths() or []
        return (
            sum(own.bytes for own in self.files) or sum(own.stat().st_size for own in paths)
        ) / 1e6

    def paths(self) -> list[Path] | None:
        """Return its files, which may lie loose in the folder, or None if it is not fetched."""
        for place in (folder() / self.name, folder()):
            if (place / self.files[0].name).is_file():
                return [place / own.name for own in self.files]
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


def is_voice_name(name: str) -> bool:
    return _VOICE_NAME.fullmatch(name) is not None


def named(name: str) -> Model:
    if row := _table().get(name):
        return Model(name, **row | {"files": tuple(File(**own) for own in row["files"])})
    if (parts := _VOICE_NAME.fullmatch(name)) is None:
        raise MienError(unknown("model", name, _table()))
    stem = f"{parts[2]}/{parts[1]}/{parts[3]}/{parts[4]}/{name}"
    files = File(f"{stem}.onnx"), File(f"{stem}.onnx.json")
    return Model(
        name, VOICE, "A Piper voice", "see its model card on the hub", _VOICE_REPOSITORY, files
    )


def listed() -> list[Model]:
    """Return the models in the table, and any other voices that are in the folder."""
    present = sorted(path.name.removesuffix(".onnx") for path in folder().glob("*_*-*"))
    return [*map(named, dict.fromkeys([*_table(), *filter(is_voice_name, present)]))]


def fetched(kind: str) -> list[Model]:
    return [model for model in listed() if model.kind == kind and model.paths()]


def damaged(path: Path) -> MienError:
    return MienError("this model is damaged or incomplete; fetch it again", path)


def fetch(model: Model) -> Job[None]:
    """Download a model. Nothing of it appears until all of it has come and been checked."""
    yield 0.0
    missing = [own for own in (folder(), *folder().parents) if not own.exists()]
    folder().mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".fetching ", dir=folder()) as scratch:
            (made := Path(scratch, model.name)).mkdir()
            sizes = [own.bytes or 1 + 1000 * own.name.endswith(".onnx") for own in model.files]
            for index, file in enumerate(model.files):
                job = _download(model, file, made / file.name)
                yield from scale_progress(
                    job, 0.99 * sum(sizes[:index]) / sum(sizes), 0.99 * sizes[index] / sum(sizes)
                )
            yield 1.0
            (folder() / model.name).mkdir(exist_ok=True)
            for file in reversed(model.files):  # The first file says that the model is there.
                (made / file.name).replace(folder() / model.name / file.name)
    finally:
        for own in missing:
            if not any(own.iterdir()):
                own.rmdir()


def _download(model: Model, file: File, path: Path) -> Job[None]:
    # These take longer to import than all of Mien's interface, which loads this module.
    import http.client
    import urllib.error
    import urllib.request

    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    address = f"{hub}/{model.repository}/resolve/main/{file.path}"
    request = urllib.request.Request(address, headers={"User-Agent": f"mien/{VERSION}"})
    digest, count = hashlib.sha256(), 0
    try:
        with (
            urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as reply,
            path.open("wb") as out,
        ):
            stated = file.bytes or int(reply.headers.get("Content-Length") or 0)
            while count <= (stated or _MAX_BYTES) and (block := reply.read1(_BLOCK_BYTES)):
                digest.update(block)
                count += out.write(block)
                yield min(count / (stated or _MAX_BYTES), 1.0)
    except urllib.error.HTTPError as error:
        raise MienError(
            f"the hub refused {quoted(model.name)}: {error.code} {error.reason}"
        ) from error
    except (
        urllib.error.URLError,
        http.client.HTTPException,
        ConnectionError,
        TimeoutError,
    ) as error:
        cause = getattr(error, "reason", None) or error
        raise MienError(f"{quoted(model.name)} could not be fetched: {cause}") from error
    if count != (stated or count) or digest.hexdigest() != (file.sha256 or digest.hexdigest()):
        raise MienError(f"{file.name} was cut off or changed on the way, so nothing was kept")


def remove(model: Model) -> None:
    for path in model.required_paths():
        path.unlink(missing_ok=True)
    if (own := folder() / model.name).is_dir() and not any(own.iterdir()):
        shutil.rmtree(own)
