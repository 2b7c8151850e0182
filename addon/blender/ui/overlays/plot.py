"""The plot of pleasure, arousal and dominance over the shot."""

import numpy as np
from bpy.types import Scene

from ....behaviour import affect
from ....maths import Floats
from ....model.channels import MOOD
from ....model.markers import Emotion
from ...character.character import Character
from ...shot import markers, mood_curves
from .drawing import ACCENT, BACKGROUND, DIM, GRID, TEXT, Canvas, Colour

SIZE = np.array([300.0, 200.0])
_LOW, _HIGH = np.array([26.0, 38.0]), np.array([288.0, 166.0])
_COLOURS: tuple[Colour, ...] = ((0.45, 0.85, 0.4, 1), (1, 0.42, 0.38, 1), (0.42, 0.68, 1, 1))


def is_under(on_canvas: Floats) -> bool:
    return bool(((on_canvas > _LOW - 6) & (on_canvas < _HIGH + 6)).all())


def scrub(scene: Scene, on_canvas: Floats) -> None:
    ends = scene.frame_start, scene.frame_end
    scene.frame_current = round(float(np.interp(on_canvas[0], (_LOW[0], _HIGH[0]), ends)))


def draw(canvas: Canvas, scene: Scene, character: Character) -> None:
    frames, action = mood_curves.shot_frames(scene), mood_curves.baked_from_script(character)
    moods = (
        mood_curves.baked_moods(action, frames)
        if action
        else mood_curves.moods(scene, character, frames)
    )

    def across(frame: float | Floats) -> Floats:
        return np.interp(frame, frames[[0, -1]], (_LOW[0], _HIGH[0]))

    def up(value: float | Floats) -> Floats:
        return np.interp(value, (-1, 1), (_LOW[1], _HIGH[1]))

    canvas.box((0, 0), SIZE, BACKGROUND)
    canvas.text(
        (12, SIZE[1] - 16), f"Baked: {action.name[:14]}" if action else "Shot", TEXT, 12, along=0
    )
    now = moods[np.abs(frames - scene.frame_current).argmin()]
    canvas.text(SIZE - [12, 16], affect.in_words(now).capitalize(), ACCENT, 12, along=1)
    for value in (-1, 0, 1):
        canvas.line([(_LOW[0], up(value)), (_HIGH[0], up(value))], GRID)
        canvas.text((_LOW[0] - 6, up(value)), str(value), DIM, 9, along=1)
    for end, along in ((0, 0), (-1, 1)):
        canvas.text((across(frames[end]), _LOW[1] - 9), f"{frames[end]:.0f}", DIM, 9, along)
    for marker in markers.listed(scene, character.face, Emotion):
        if frames[0] <= marker.frame <= frames[-1]:
            canvas.line([(across(marker.frame), height) for height in (_LOW[1], _HIGH[1])], GRID)
    for index, (name, colour) in enumerate(zip(MOOD, _COLOURS, strict=True)):
        canvas.line(np.column_stack([across(frames), up(moods[:, index])]), colour, 1.6)
        canvas.text((54 + 96 * index, 13), f"{name.title()} {now[index]:+.2f}", colour, 10)
    canvas.line([(across(scene.frame_current), height) for height in (_LOW[1], _HIGH[1])], ACCENT)
