"""Draws the gamepad in the viewport, with a label and the live value on each control."""

import math
from typing import Any

import bpy
import numpy as np

from ....errors import capitalised
from ....formats.layouts import STICKS, TRIGGERS, Drive
from ....live.commands import BUTTON_COMMANDS
from ....live.control_mapping import HEADINGS, place_heading
from ....live.keyboard import BUTTON_KEYS, STICK_KEYS, TRIGGER_KEYS
from ....maths import Floats
from ....model.emotions import EMOTIONS
from ....model.units import SHAPES
from ...common.access import preferences
from ...live.session import LiveSession
from ...render import thumbnails
from ...settings import live_settings
from . import drawing
from .drawing import ACCENT, BACKGROUND, DIM, GRID, TEXT, Canvas, Colour

_SIZE = np.array([720.0, 250.0])
_STICK_AT = dict(zip(STICKS, (np.array([170.0, 132.0]), np.array([550.0, 132.0])), strict=True))
_RADIUS = 34.0
_RED: Colour = (1, 0.3, 0.25, 1)
_MARKS = {"leftshoulder": "LB", "rightshoulder": "RB"}


def _placement(area: Any) -> tuple[Floats, float]:
    """Return the corner and unit that put the pad at the bottom, between toolbar and sidebar."""
    widths = {region.type: region.width for region in area.regions}
    system = preferences().system
    left, right = (widths[name] * system.use_region_overlap for name in ("TOOLS", "UI"))
    room = widths["WINDOW"] - left - right
    unit = min(system.ui_scale, max(room - 16, 100) / _SIZE[0])
    return np.array([left + (room - _SIZE[0] * unit) / 2, 8.0]), unit


def stick_positions(area: Any, pixel: tuple[int, int]) -> dict[str, complex]:
    corner, unit = _placement(area)
    return {
        name: complex(*((pixel - corner) / unit - centre) / _RADIUS)
        for name, centre in _STICK_AT.items()
    }


def displayed_state(session: LiveSession, now: float) -> object:
    """Return all that the overlay shows, so that the viewport is redrawn only when that changes."""
    inputs, is_timed = session.inputs, session.take or session.practice
    mappers = [
        (mapper.layer.name, mapper.side, mapper.pulls)
        for mapper in (inputs.mapper, inputs.glove.mapper)
    ]
    return inputs.pad, mappers, _status(session), round(now, 1) if is_timed else 0


def draw(session: LiveSession, now: float) -> None:
    inputs = session.inputs
    with drawing.canvas(*_placement(bpy.context.area)) as canvas:
        canvas.box((0, 0), _SIZE, BACKGROUND)
        title = f"{live_settings(session.scene).layout.title()}: {inputs.mapper.layer.name}"
        canvas.text((360, 232), title, TEXT, 13)
        sides = f"{inputs.mapper.side.title()} side" + "s" * (inputs.mapper.side == "both")
        canvas.text((360, 214), sides, DIM, 10)
        canvas.text((360, 11), _status(session), ACCENT if session.notice else DIM, 10)
        for name in STICKS:
            _stick(canvas, session, name)
        for name, left in zip(TRIGGERS, (12, 528), strict=True):
            if drive := inputs.mapper.layer.triggers.get(name):
                key = f"[{TRIGGER_KEYS[name]}] " * (not inputs.pad_name)
                _bar(canvas, (left, 222), 180, key + _label(drive), inputs.pad.triggers[name])
        _layers(canvas, session)
        for index, (button, command) in enumerate(BUTTON_COMMANDS.items()):
            mark = _MARKS.get(button, button.title()) if inputs.pad_name else BUTTON_KEYS[button]
            colour = ACCENT if button in inputs.pad.buttons else TEXT
            canvas.text((52 + 88 * index, 33), f"[{mark}] {command.value.title()}", colour, 10)
        _extras(canvas, session, now)


def _label(drive: Drive) -> str:
    if drive.name in SHAPES:
        return SHAPES[drive.name].label
    is_emotion = drive.name in EMOTIONS
    sign = "" if is_emotion else " +" if drive.amount > 0 else " -"
    return drive.name.replace("_", " ").title() + sign


def _status(session: LiveSession) -> str:
    inputs = session.inputs
    waiting = inputs.device_error or "No gamepad yet: keys and mouse stand in, over this view"
    parts = [inputs.pad_name or capitalised(waiting)]
    if inputs.network:
        heard = inputs.network.listener
        parts.append(f"port {heard.address[1]}: {heard.received} packets, {heard.dropped} dropped")
    return session.notice[:120] or "   |   ".join([*parts, "Esc ends"])


def _stick(canvas: Canvas, session: LiveSession, name: str) -> None:
    inputs, centre = session.inputs, _STICK_AT[name]
    stick, position = inputs.mapper.layer.sticks.get(name, {}), inputs.pad.sticks[name]
    pulls = dict(inputs.mapper.pulls.get(name, ()))
    if isinstance(stick, dict):
        places = [(HEADINGS[direction], drive) for direction, drive in stick.items()]
    else:
        places = [(place_heading(index, len(stick)), drive) for index, drive in enumerate(stick)]
    canvas.ring(centre, _RADIUS, DIM, 1.4)
    for heading, drive in places:
        way, value = np.array([heading.real, heading.imag]).round(3), pulls.get(drive, 0.0)
        canvas.line([centre, centre + way * _RADIUS], GRID)
        middle, along = centre + way * [_RADIUS + 8, _RADIUS + 17], (1 - np.sign(way[0])) / 2
        canvas.text(middle + [0, 6], _label(drive), ACCENT if value else TEXT, 10, along)
        canvas.text(middle - [0, 6], f"{value:.2f}", ACCENT if value else DIM, 9, along)
    canvas.dot(centre + np.array([position.real, position.imag]) * (_RADIUS - 6), 7, ACCENT)
    if not inputs.pad_name:
        canvas.text(centre - [0, 72], f"[{STICK_KEYS[name]}] or drag", DIM, 9)


def _bar(
    canvas: Canvas, corner: tuple[float, float], width: float, label: str, value: float
) -> None:
    canvas.box(corner, np.add(corner, (width, 18)), (0.2, 0.2, 0.21, 1))
    canvas.box(corner, np.add(corner, (width * value, 18)), (0.6, 0.34, 0.06, 1))
    canvas.text(np.add(corner, (6, 9)), label, TEXT, 10, along=0)
    canvas.text(np.add(corner, (width - 6, 9)), f"{value:.2f}", TEXT, 10, along=1)


def _layers(canvas: Canvas, session: LiveSession) -> None:
    mapper = session.inputs.mapper
    layers = mapper.layout.layers
    for row, layer in enumerate(layers if len(layers) > 1 else ()):
        colour = ACCENT if layer is mapper.layer else DIM
        middle = np.array([322, 132 + 17 * ((len(layers) - 1) / 2 - row)])
        tips = [HEADINGS[layer.select] * tip for tip in (-2 + 4j, 3, -2 - 4j)]
        canvas.line([middle + [tip.real, tip.imag] for tip in tips], colour, 1.6)
        canvas.text(middle + [11, 0], layer.name, colour, 10, along=0)


def _extras(canvas: Canvas, session: LiveSession, now: float) -> None:
    """Draw the glove and the practice target above the pad on the left, and a take above it."""
    floor, glove = _SIZE[1] + 6, session.inputs.glove
    if glove.is_present:
        canvas.box((0, floor), (190, floor + 142), BACKGROUND)
        title = "Calibrating" if glove.is_calibrating else glove.mapper.layer.name
        canvas.text((8, floor + 128), f"Glove: {title}", TEXT, 11, along=0)
        for row, ((drive, value),) in enumerate(glove.mapper.pulls.values()):
            _bar(canvas, (8, floor + 94 - 22 * row), 174, _label(drive), value)
    if take := session.take:
        seconds = now - take.begins_at
        canvas.box((280, floor), (440, floor + 34), BACKGROUND)
        state = f"Recording {seconds:.1f} s" if seconds >= 0 else f"Ready in {math.ceil(-seconds)}"
        canvas.text((360, floor + 17), state, _RED, 15)
    if practice := session.practice:
        floor += 148 * glove.is_present
        standing = practice.standing(session.pose, now)
        canvas.box((0, floor), (168, floor + 232), BACKGROUND)
        canvas.text((84, floor + 218), f"Match {standing.emotion}", TEXT, 12)
        canvas.picture((8, floor + 50), 152, thumbnails.SHIPPED / f"{standing.emotion}.png")
        canvas.text(
            (84, floor + 34),
            f"Deviation {standing.deviation:.2f}, {standing.seconds:.0f} s",
            ACCENT,
        )
        for score in practice.scores[-1:]:
            canvas.text(
                (84, floor + 14), f"Last: {score.deviation:.2f} in {score.seconds:.0f} s", DIM, 10
            )
