"""The costs of glTF and of long captures: `python -m tools.benchmark_formats`."""

import tempfile
import time
import tracemalloc
from pathlib import Path

import bpy
import numpy as np

from addon import api
from addon.blender.common import shutdown
from addon.blender.io import open_save
from addon.model.units import ARKIT
from addon.resources import PRESETS

from .benchmark import best_time


def write_take(path: Path, minutes: int) -> None:
    """Write a Live Link Face take at 60 rows a second, with every shape wandering."""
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


def captures() -> None:
    open_save.new_scene()
    api.add_head(["arkit"])
    short, long = cost(6), cost(60)
    print(
        f"an hour of capture: {long[0] / short[0]:.1f} times the time of six minutes "
        f"({long[0]:.0f} s), {long[1] / short[1]:.1f} times the memory ({long[1] >> 20} MB)"
    )


def gltf() -> None:
    open_save.new_scene()
    api.add_head()
    api.bake(api.read(PRESETS / "scripts" / "demo.fml"))
    with tempfile.TemporaryDirectory() as folder:
        ours, stock = Path(folder, "ours.glb"), Path(folder, "stock.glb")
        our_time = best_time(lambda: api.export(ours), 2)
        stock_time = best_time(lambda: bpy.ops.export_scene.gltf(filepath=str(stock)), 2)
        sizes = ours.stat().st_size, stock.stat().st_size
        small = api.export(ours, small=True).size
        print(f"with --small: {small / sizes[1]:.3f} times that size ({small / 1e6:.1f} MB)")
        lines = {
            f"line {number}": api.say(f"This is line number {number} of the game.")
            for number in range(200)
        }
        many = best_time(lambda: api.export(ours, clips=lines), 1)
        print(
            f"the demo as glTF: {sizes[0] / sizes[1]:.2f} times the stock exporter's size "
            f"({sizes[0] / 1e6:.1f} MB), {our_time / stock_time:.2f} times its time; "
            f"200 lines: {many / our_time:.1f} times as long, {ours.stat().st_size / 1e6:.1f} MB"
        )


def baked_minute() -> None:
    open_save.new_scene()
    api.add_head()
    script = api.parse_fml(
        "<seq repeat='40'><expr type='joy'/><hdmv yaw='9'/><expr type='fear'/></seq>"
    )
    api.bake(script)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "minute.glb")
        scene = best_time(lambda: api.export(path), 2)
        clip = best_time(lambda: api.export(path, clips={"minute": script}), 2)
    print(f"a baked minute from the scene: {scene / clip:.1f} times its script as a clip")


if __name__ == "__main__":
    gltf()
    baked_minute()
    captures()
    shutdown.leave(0)
