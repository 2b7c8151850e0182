"""Runs the real `mien serve` under a viewer and random requests: `python -m tools.soak MINUTES`."""

import json
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import urlopen

import av
import numpy as np

from addon.resources import ROOT

_AGENT = "<excl ev_name='go' repeat='go;0'><au ev_value='1' type='9' duration='1s'/></excl>"
_WORDS = ("my", "mom", "bought", "a", "big", "map", "of", "Paris", "in", "1999,", "really?", "café")
# Each request has its path, its body and the status that is right for it.
_REQUESTS = (
    ("say", "{words}", 200),
    ("say?interrupt=1", "{words}", 200),
    ("script", "<emotion type='joy'/>", 200),
    ("script", "<par><expr type='fear'/><hdmv yaw='{number}'/></par>", 200),
    ("script", "<gaze target='Nobody'/>", 400),
    ("script", "<expr type='jyo'/>", 400),
    ("event", "go 0", 200),
    ("interrupt", "", 200),
)


@dataclass
class Soak:
    """What happened. Each sample is taken after a request."""

    times: list[float] = field(default_factory=list)
    pictures: list[int] = field(default_factory=list)
    megabytes: list[float] = field(default_factory=list)
    wrong_answers: list[str] = field(default_factory=list)
    seconds_watched: float = 0.0
    script_answers: bool = False


@contextmanager
def served(*options: str | Path) -> Iterator[tuple[str, int]]:
    """Run the command, and give its address and its process's number."""
    command = [sys.executable, "-m", "addon", "serve", "--port", "0", *map(str, options)]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(server.stdout or iter([""])).split()[1], server.pid
        finally:
            status = server.poll()
            server.terminate()
            if status is not None:
                raise RuntimeError(f"the server stopped by itself, with status {status}")


def status_of(url: str) -> Any:
    return json.load(urlopen(f"{url}status", timeout=60))


def run(seconds: float, size: int, seed: int = 0) -> Soak:
    soak, chance = Soak(), random.Random(seed)
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder, "agent.fml")).write_text(_AGENT)
        with served("--size", str(size), "--script", script) as (url, process):
            threading.Thread(target=_watch, args=(url, soak), daemon=True).start()
            began = time.monotonic()
            while (now := time.monotonic() - began) < seconds:
                path, body, right = chance.choice(_REQUESTS)
                body = body.format(words=" ".join(chance.sample(_WORDS, 5)), number=now % 30)
                if (answer := _post(url + path, body)) != right:
                    soak.wrong_answers.append(f"{path} {body}: {answer}")
                if chance.random() < 0.2:  # Another viewer looks in, and leaves without a word.
                    with urlopen(url + chance.choice(("channels", "stream.mp4"))) as glimpse:
                        glimpse.read(2000)
                soak.times.append(now)
                soak.pictures.append(status_of(url)["pictures"])
                soak.megabytes.append(_resident_megabytes(process))
                time.sleep(chance.uniform(0.2, 2.0))
            soak.script_answers = _script_answers(url)
    return soak


def _post(url: str, body: str) -> int:
    try:
        return int(urlopen(url, body.encode(), timeout=60).status)
    except HTTPError as error:
        return error.code


def _watch(url: str, soak: Soak) -> None:
    with suppress(av.FFmpegError), av.open(f"{url}stream.ts") as stream:
        for count, _ in enumerate(stream.decode(video=0)):
            soak.seconds_watched = count / 25


def _script_answers(url: str) -> bool:
    with urlopen(f"{url}channels", timeout=60) as events:
        _post(f"{url}interrupt", "")
        _post(f"{url}event", "go 1")
        rows = (json.loads(line[5:])["channels"] for line in events if line.strip())
        return any(row.get("AU09_L", 0) > 0.5 for row in islice(rows, 250))


def _resident_megabytes(process: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process)])) / 1024


if __name__ == "__main__":
    result = run(60 * float(sys.argv[1]), 256)
    sixths = [round(np.median(part)) for part in np.array_split(result.megabytes, 6)]
    print(
        f"Python {sys.version.split()[0]}: {len(result.times)} requests, of which "
        f"{len(result.wrong_answers)} were wrongly answered {result.wrong_answers[:3]}; "
        f"{result.pictures[-1]} pictures; watched for {result.seconds_watched:.0f} of "
        f"{result.times[-1]:.0f} s; the script still answers: {result.script_answers}; "
        f"MB in each sixth of the time: {sixths}"
    )
