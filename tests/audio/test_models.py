"""Fetching and removing models, against a hub on loopback."""

import hashlib
import http.server
import json
import threading
import unicodedata
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

import pytest

from addon.audio import models
from addon.errors import MienError
from addon.jobs import finish

VOICE = "pt_PT-tugão-medium"
WEIGHTS, SETTINGS = bytes(range(256)) * 3000, b"{}"
PAGE = b"<html>Please log in</html>"


@dataclass
class Hub:
    most: int = len(WEIGHTS)  # The connection drops after this many bytes.
    weights: bytes = WEIGHTS
    page_for: str = "\0"  # Addresses with this in them get a login page.
    requests: list = field(default_factory=list)

    def answer(self, address):
        stem = f"pt/pt_PT/tugão/medium/{VOICE}.onnx"
        large = {"size": len(WEIGHTS), "oid": hashlib.sha256(WEIGHTS).hexdigest()}
        small = {"size": 2, "oid": "9e26dfeeb6e641a33dae4961196235bdb965b21b"}  # git hash-object
        listing = [{"path": stem, "lfs": large}, {"path": f"{stem}.json", **small}]
        answers = {
            "/api/models/rhasspy/piper-voices/tree/main/pt/pt_PT/tugão/medium": json.dumps(
                listing
            ).encode(),
            f"/rhasspy/piper-voices/resolve/main/{stem}": self.weights,
            f"/rhasspy/piper-voices/resolve/main/{stem}.json": SETTINGS,
        }
        return PAGE if self.page_for in address else answers.get(address)


@pytest.fixture
def hub(monkeypatch):
    state = Hub()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            state.requests.append((self.path, start))
            if (body := state.answer(unquote(self.path))) is None:
                return self.send_error(404)
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(body) - start))
            self.end_headers()
            return self.wfile.write(body[start : state.most])

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield state
        server.shutdown()


def stored():
    return {path.name: path.read_bytes() for path in models.folder().rglob("*") if path.is_file()}


def put(folder, *names):
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        (folder / name).write_text("the user's")


def test_a_download_goes_on_from_where_it_was_cut_off(hub):
    model, hub.most = models.named(unicodedata.normalize("NFD", VOICE)), 300_000
    with pytest.raises(MienError, match="cut off"):
        finish(models.fetch(model))
    assert not models.fetched(models.VOICE)
    hub.most = len(WEIGHTS)
    finish(models.fetch(model))
    assert [start for _, start in hub.requests if start] == [300_000]
    assert [path.read_bytes() for path in model.required_paths()] == [WEIGHTS, SETTINGS]
    assert models.fetched(models.VOICE) == [model]
    models.remove(model)
    assert not any(models.folder().iterdir())


def test_what_a_stopped_download_left_is_not_used_and_can_be_removed(hub):
    job = models.fetch(model := models.named(VOICE))
    while not next(job):
        pass
    job.close()
    assert not model.paths()
    models.remove(model)
    assert not any(models.folder().iterdir())


@pytest.mark.parametrize(
    "fault", [{"page_for": "/"}, {"page_for": "resolve"}, {"weights": bytes(len(WEIGHTS))}]
)
def test_what_is_not_the_hubs_file_never_replaces_a_voice(hub, fault):
    put(models.folder() / VOICE, f"{VOICE}.onnx", f"{VOICE}.onnx.json")
    before = stored()
    vars(hub).update(fault)
    with pytest.raises(MienError, match="log in"):
        finish(models.fetch(models.named(VOICE)))
    assert stored() == before


def test_a_fixed_commit_is_asked_for_first_and_a_mirror_may_lack_it(hub):
    finish(models.fetch(replace(models.named(VOICE), revision="abc123")))
    assert [path.split("/")[4] for path, _ in hub.requests[1:3]] == ["abc123", "main"]
    assert all(
        len(model.revision) == 40
        for model in models.listed()
        if model.name != VOICE and model.files
    )


def test_the_users_files_outlive_a_fetch_and_a_removal(hub):
    model = models.named(VOICE)
    put(place := models.folder() / VOICE, f"{VOICE}.onnx", "notes.txt")
    finish(models.fetch(model))
    put(place, f"{VOICE}.onnx.json")
    models.remove(model)
    assert stored() == dict.fromkeys(
        [f"{VOICE}.onnx.old1", f"{VOICE}.onnx.json", "notes.txt"], b"the user's"
    )


def test_a_model_that_comes_with_mien_needs_no_fetching(hub):
    finish(models.fetch(model := models.named("whisper-tiny")))
    assert not hub.requests
    with pytest.raises(MienError, match="comes with Mien"):
        models.remove(model)


@pytest.mark.parametrize("subfolder", ["", VOICE])
def test_files_that_mien_did_not_fetch_are_never_removed(subfolder):
    model = models.named(VOICE)
    put(models.folder() / subfolder, *(file.name for file in model.files))
    assert model.paths()
    with pytest.raises(MienError, match=r"did not fetch|has not been fetched"):
        models.remove(model)
    assert len(stored()) == len(model.files)
