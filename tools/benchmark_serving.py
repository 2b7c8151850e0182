"""The server's figures: `python -m tools.benchmark_serving [MINUTES]`."""

import sys
import threading
import time
import tracemalloc
from itertools import cycle
from urllib.request import urlopen

import av
import numpy as np

from addon.behaviour.actor import Actor
from addon.behaviour.player import Playback
from addon.formats import readers
from addon.formats.read_context import ReadContext

from .soak import served, status_of

_AGENT = """<excl ev_name="go" repeat="go;0">
    <emotion ev_value="1" type="joy"/><hdmv ev_value="2" yaw="9"/></excl>"""


def stream(size: int, seconds: float) -> None:
    """Watch the stream, and ask for a line every four seconds."""
    with (
        served("--size", str(size)) as (url, _),
        av.open(f"{url}stream.ts", options={"analyzeduration": "1"}) as file,
    ):
        first, began = status_of(url), time.monotonic()
        asked, waits, lags, gaps = (list[float]() for _ in range(4))
        heard = 0.0
        for frame in file.decode(audio=0):
            if (now := time.monotonic() - began) > seconds:
                break
            gaps.append(frame.time - heard)
            heard = frame.time
            lags.append(now - heard)
            if now > 4 * (len(asked) + 1):
                asked.append(now)
                threading.Thread(target=urlopen, args=(f"{url}say", b"Are you all right?")).start()
            if len(waits) < len(asked) and frame.to_ndarray().std() > 0.02:
                waits.append(now - asked[-1])
        rate = (status_of(url)["pictures"] - first["pictures"]) / seconds
    drift = np.median(lags[-200:]) - np.median(lags[100:300])
    print(
        f"{size} pixels: {rate:.1f} fresh pictures a second; a line is heard after "
        f"{np.median(waits):.2f} s ({max(waits):.2f} at most); in {seconds:.0f} s the sound drifts "
        f"{1000 * drift:.0f} ms from the clock, with steps of {1000 * max(gaps[1:]):.0f} ms at most"
    )


def day() -> None:
    """Raise an event every ten seconds for a simulated day."""
    player = Playback(readers.parse(_AGENT, "agent", ReadContext()), Actor(), 25, print)
    values, costs, memory = cycle((1, 2)), [], []
    for minute in range(24 * 60):
        if is_measured := minute in (0, 24 * 60 - 1):
            tracemalloc.start()
        for _ in range(6):
            player.advance(10)
            began = time.perf_counter()
            player.raise_event("go", next(values))
            costs.append(time.perf_counter() - began)
        if is_measured:
            memory.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    print(
        f"after a day an event costs {np.median(costs[-66:-6]) / np.median(costs[6:12]):.2f} times "
        f"what it did at first, and a minute's peak of memory is {memory[1] / memory[0]:.2f} times"
    )


if __name__ == "__main__":
    stream(256, 60 * float(sys.argv[1]) if sys.argv[1:] else 30)
    stream(512, 30)
    day()
