"""How a capture's cost grows with its length: `python -m tools.benchmark_formats`."""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

from addon import api
from addon.blender import documents
from addon.face.units import ARKIT


def write_take(path: Path, minutes: int) -> None:
    """Live Link Face at 60 rows a second, with every shape wandering."""
    names = [name for shape in ARKIT.values() for name in shape.channels]
    rates = np.random.default_rng(0).uniform(0.2, 3, len(names))
    with path.open("w") as file:
        file.write(",".join(["Timecode", "BlendShapeCount", *names]) + "\n")
        for row in range(minutes * 3600):
            stamp = (
                f"{row // 216_000:02}:{row // 3600 % 60:02}:{row // 60 % 60:02}:{row % 60:02}.000"
            )
            values = (np.sin(rates * row / 60) ** 8).tolist()
            file.write(f"{stamp},61,{','.join(f'{value:.10f}' for value in values)}\n")


def cost(minutes: int) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as folder:
        write_take(path := Path(folder, "take.csv"), minutes)
        began = time.perf_counter()
        api.bake(api.read(path))
        seconds = time.perf_counter() - began
        tracemalloc.start()
        api.bake(api.read(path))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return seconds, peak


if __name__ == "__main__":
    documents.new_scene()
    api.add_head(["arkit"])
    short, long = cost(6), cost(60)
    print(
        f"an hour of capture: {long[0] / short[0]:.1f} times the time of six minutes "
        f"({long[0]:.0f} s), {long[1] / short[1]:.1f} times the memory ({long[1] >> 20} MB)"
    )
