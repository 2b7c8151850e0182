"""The service, with real clients on loopback. A picture here is as bright as the mouth is open."""

import io
import json
import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

import av
import numpy as np
import pytest

from addon.behaviour.actor import Actor
from addon.errors import MienError
from addon.resources import ROOT
from addon.serving import encoding
from addon.serving.broadcast import Frame
from addon.serving.server import Address, Server

from ..scripts import parsed

TOKEN = "a long enough token"


@pytest.fixture
def serve():
    is_over = threading.Event()

    def draw(broadcast):
        while not is_over.wait(0.01):
            number, pose, *_ = broadcast.newest
            broadcast.add_picture(
                number, np.full((64, 64, 3), 255 * pose.get("viseme_aa", 0), np.uint8)
            )

    def start(**address):
        server = stack.enter_context(
            closing(Server(Address(port=0, **address), Actor(), None, print))
        )
        threading.Thread(target=draw, args=[server.broadcast]).start()
        return server.url

    with ExitStack() as stack:
        yield start
        is_over.set()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("Mien")]


def ask(url, path, body=None, **headers):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=60)
    connection.request("GET" if body is None else "POST", path, body, headers)
    return connection.getresponse()


def poses(response):
    return (json.loads(line[5:])["channels"] for line in response if line.startswith(b"data:"))


def test_the_stream_has_the_sound_in_step_with_the_lips(serve):
    stream, stalled = ask(url := serve(), "/stream.ts"), ask(url, "/stream.ts")
    ask(url, "/script", "<wait duration='0.5s'/><talk>Ah</talk><wait duration='0.5s'/>")
    stored = b""
    while json.load(ask(url, "/status"))["time"] < 3.2:
        stored += stream.read(188 * 20)
    with av.open(io.BytesIO(stored)) as file:
        assert [track.codec_context.name for track in file.streams] == ["h264", "aac"]
        frames = [*file.decode()]
    shown = [
        (frame.time, frame.to_ndarray(format="gray").mean())
        for frame in frames
        if hasattr(frame, "width")
    ]
    heard = [
        (frame.time, frame.to_ndarray().std()) for frame in frames if hasattr(frame, "samples")
    ]
    for rows, step in ((shown, 1 / 25), (heard, 1024 / 48_000)):
        assert np.diff([time for time, _ in rows]) == pytest.approx(step, abs=1e-3)
    middles = [
        np.average(np.array(rows)[:, 0], weights=np.array(rows)[:, 1] ** 2)
        for rows in (shown, heard)
    ]
    assert middles[0] == pytest.approx(middles[1], abs=0.1)
    assert stalled.status == 200


def test_a_pause_of_the_servers_own_drops_no_viewer():
    server = Server(Address(port=0), Actor(), None, print)
    with closing(server), server.broadcast.watch() as frames:
        with server.broadcast.performer._lock:  # Blender stops all threads to compile a shader.
            time.sleep(6)
        numbers = [time.sleep(1 / 25) or frame.number for frame in islice(frames, 40)]
    assert np.diff(numbers).tolist() == [1] * 39


def test_requests_wait_their_turn_and_can_be_interrupted(serve):
    channels = poses(ask(url := serve(), "/channels"))
    numbers = [
        json.load(ask(url, "/say", text.encode()))["id"] for text in ("Mama " * 40, "Café <b>")
    ]
    next(pose for pose in islice(channels, 500) if pose.get("viseme_PP", 0) > 0.7)
    status = json.load(ask(url, "/status"))
    assert status["playing"]["id"] == numbers[0]
    assert status["waiting"][0]["text"] == "Café <b>"
    ask(url, "/script?interrupt=1", "<excl ev_name='go'><au ev_value='1' type='9'/></excl>")
    assert not any(pose.get("viseme_PP") for pose in [*islice(channels, 60)][-10:])
    ask(url, "/event", "go 1")
    next(pose for pose in islice(channels, 500) if pose.get("AU09_L", 0) > 0.7)
    assert json.load(ask(url, "/status"))["waiting"] == []


def test_bad_requests_are_refused_and_read_no_file(serve, tmp_path):
    url = serve()
    for status, path, body, headers in (
        (403, "/say", "Hi", {"Origin": "http://other.example"}),
        (403, "/say", "Hi", {"Origin": "null"}),
        (403, "/status", None, {"Host": "other.example:80"}),
        (403, "/stream.mp4", None, {"Sec-Fetch-Site": "cross-site"}),
        (400, "/script", f"<talk file='{tmp_path}/a.wav'/>", {}),
        (400, "/script", "<expr type='jyo'/>", {}),
        (400, "/script", "<wait duration='500s'/>", {}),
        (400, "/script", "<gaze target='Bob'/>", {}),
        (400, "/script", "<excl ev_name='go'><gaze ev_value='1' target='Bob'/></excl>", {}),
        (400, "/say", "a" * 1001, {}),
        (400, "/say", b"\xff\xfe", {}),
        (400, "/say", " ", {}),
        (413, "/say", "", {"Content-Length": "70000"}),
        (404, "/../page.js", None, {}),
    ):
        answer = ask(url, path, body, **headers)
        assert answer.status == status, (path, body, headers)
        assert json.load(answer)["error"], (path, body, headers)
    statuses = [ask(url, "/script", "<wait duration='100s'/>").status for _ in range(40)]
    viewers = [ask(url, "/channels") for _ in range(9)]
    assert statuses[-1] == 429
    assert 32 <= statuses.count(200) <= 33
    assert [viewer.status for viewer in viewers] == [200] * 8 + [429]


def test_a_script_that_looks_at_an_object_is_refused_at_the_start():
    with pytest.raises(MienError, match="script:2: a live face cannot look at an object"):
        Server(Address(port=0), Actor(), parsed("<seq>\n<gaze target='Bob'/></seq>"), print)


def test_another_address_needs_a_token_and_a_token_is_asked_for(serve):
    with pytest.raises(MienError, match="give a token"):
        serve(host="0.0.0.0")
    url = serve(token=TOKEN)
    assert ask(url, "/status").status == ask(url, "/status?token=wrong").status == 401
    assert ask(url, "/status", Authorization=f"Bearer {TOKEN}").status == 200
    with pytest.raises(MienError, match="is in use"):
        Server(Address(port=urlsplit(url).port), Actor(), None, print)


def test_refusals_are_logged_without_the_token(serve, caplog):
    caplog.set_level(logging.DEBUG, "addon.serving")
    url, token = serve(token="sesame-sesame"), "token=sesame-sesame"
    ask(url, f"/status?{token}x")
    ask(url, f"/script?{token}", "<expr type='jyo'/>")
    ask(url, f"/status&{token}", Authorization="Bearer sesame-sesame")
    with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as client:
        client.sendall(f"GET /status?{token} stray HTTP/1.0\r\n\r\n".encode())
        client.recv(1)
    causes = ("401: the token is", "400: request:1: unknown", "404: Not Found", "400: Bad Request")
    for message, cause in zip(caplog.messages, causes, strict=True):
        assert cause in message
    assert "sesame" not in caplog.text


def test_an_encoders_error_is_logged(caplog):
    caplog.set_level(logging.DEBUG, "addon.serving")
    odd_sized = Frame(0, {}, np.zeros(1920, np.float32), np.zeros((63, 63, 3), np.uint8))
    encoding.encode([odd_sized], io.BytesIO(), "mpegts")
    assert "the mpegts encoder has stopped" in caplog.text


def test_rtp_goes_to_the_given_address(serve):
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(30)
        serve(rtp=f"127.0.0.1:{receiver.getsockname()[1]}")
        packet = receiver.recv(2000)
    assert (packet[0] >> 6, packet[1] & 127, packet[12]) == (2, 33, 0x47)  # This is MPEG-TS in RTP.


def test_the_command_serves_a_page_that_plays_and_leaves_nothing_behind(tmp_path):
    if (
        not (browser := shutil.which("chromium"))
        or not (ROOT / "node_modules/playwright-core").is_dir()
    ):
        assert not os.environ.get("MIEN_REQUIRE_VALIDATOR")
        pytest.skip("needs Chromium and `npm install --no-save playwright-core`")
    command = [sys.executable, "-m", "addon", "serve", "--port", "0", "--size", "256"]
    (scratch := tmp_path / "tmp").mkdir()
    environment = {**os.environ, "TMPDIR": str(scratch)}
    with subprocess.Popen(
        command, cwd=ROOT, stdout=subprocess.PIPE, text=True, env=environment
    ) as server:
        try:
            url = server.stdout.readline().split()[1]
            script = Path(__file__).with_name("use_page.mjs")
            seen = json.loads(
                subprocess.check_output(["node", script, browser, url, tmp_path / "page.png"])
            )
        finally:
            server.send_signal(signal.SIGTERM)
    assert seen.pop("played") > 1
    assert not [*scratch.glob("**/*.png")]
    assert seen == {"width": 256, "hasSound": True, "hosts": [urlsplit(url).netloc], "images": 0}
    with pytest.raises(ConnectionRefusedError):
        ask(url, "/status")
