"""Shows a line's words or mouth shapes as timeline markers, and reads back what is done to them."""

from typing import Any

from bpy.types import Scene, TimelineMarker

from ...errors import MienError, unknown
from ...formats.line_analysis import analysis_document
from ...model import line_editing
from ...model.markers import PART_OF_LINE
from ...model.units import VISEMES
from ..common import ownership, stored
from ..sound import sound_strips
from . import dialogue_strips

_MAX_MARKERS = 3000


def _shown(scene: Scene) -> dict[int, tuple[TimelineMarker, str]]:
    """Return the markers by their places in the line, each with its word or shape."""
    frames = [frame for frame, _ in stored.LINE_MARKERS.load(scene).get("rows", ())]
    found, others = {}, []
    for marker in scene.timeline_markers if frames else ():
        if (parts := PART_OF_LINE.fullmatch(marker.name)) and 0 < int(parts[2]) <= len(frames):
            found[int(parts[2]) - 1] = marker, parts[1]
        elif line_editing.phone_for(marker.name):
            others.append(marker)
    for marker in others:  # It has been renamed, and has lost its number.
        free = (index for index, frame in enumerate(frames) if frame == marker.frame)
        if (index := next((place for place in free if place not in found), None)) is not None:
            found[index] = marker, marker.name
    return found


def showing(scene: Scene) -> tuple[str, str] | None:
    """Return the name of the strip whose markers are shown, and `words` or `phones`."""
    return (
        (strip.name, stored.LINE_MARKERS.load(scene)["kind"]) if (strip := _strip(scene)) else None
    )


def _strip(scene: Scene) -> Any:
    """Find the strip by its name, or if it has been renamed, by what was heard in it."""
    about = stored.LINE_MARKERS.load(scene)
    lines = [*filter(stored.LINE_ANALYSIS.is_on, sound_strips.all_in(scene))] if about else []
    named = (strip for strip in lines if strip.name == about["strip"])
    alike = (strip for strip in lines if _signature(strip) == about.get("signature"))
    return next(named, None) or next(alike, None)


def _signature(strip: Any) -> str:
    return ownership.signature(strip[stored.LINE_ANALYSIS.name])


def show(scene: Scene, strip: Any, kind: str) -> None:
    spans = getattr(dialogue_strips.analysis_of(strip), kind)
    if not spans:
        raise MienError(
            "the words of this line are not known; type them in"
            if kind == "words"
            else "this sound has no speech"
        )
    if len(spans) > _MAX_MARKERS:
        raise MienError(
            f"this line needs more than the limit of {_MAX_MARKERS:,} markers; cut it up"
        )
    hide(scene)
    frame_of, rows = dialogue_strips.clock(scene, strip).frame_at, []
    for number, span in enumerate(spans, 1):
        name = span.text[:14] if kind == "words" else line_editing.shape_of(span.name)
        rows.append((frame := round(frame_of(span.start)), name))
        scene.timeline_markers.new(f"{name} ~{number}", frame=frame).select = False
    about = {"strip": strip.name, "signature": _signature(strip), "kind": kind, "rows": rows}
    stored.LINE_MARKERS.save(scene, about)


def hide(scene: Scene) -> None:
    for marker, _ in _shown(scene).values():
        scene.timeline_markers.remove(marker)
    stored.LINE_MARKERS.erase(scene)


def hide_of(scene: Scene, strip: Any) -> None:
    if (shown := showing(scene)) and shown[0] == strip.name:
        hide(scene)


def has_edits(scene: Scene) -> bool:
    rows = stored.LINE_MARKERS.load(scene).get("rows", ())
    return any([marker.frame, name] != rows[at] for at, (marker, name) in _shown(scene).items())


def apply_edits(scene: Scene) -> None:
    """Change the line as its markers have been dragged or renamed."""
    about, shown = stored.LINE_MARKERS.load(scene), _shown(scene)
    if not shown or (strip := _strip(scene)) is None:
        return
    swaps, moves = {}, {}
    for index, (marker, name) in shown.items():
        frame, was = about["rows"][index]
        if marker.frame != frame:
            moves[index] = frame, marker.frame
        if name != was and about["kind"] == "phones":
            if (phone := line_editing.phone_for(name)) is None:
                cause = unknown(
                    "mouth shape", name, [viseme.removeprefix("viseme_") for viseme in VISEMES]
                )
                raise MienError(f"the marker on frame {marker.frame}: {cause}")
            swaps[index] = phone
    if swaps or moves:
        second_at = dialogue_strips.clock(scene, strip).second_at
        shifts = {index: second_at(now) - second_at(was) for index, (was, now) in moves.items()}
        analysis = line_editing.swapped(dialogue_strips.analysis_of(strip), swaps)
        analysis = line_editing.retimed(analysis, about["kind"], shifts)
        stored.LINE_ANALYSIS.save(strip, analysis_document(analysis))
        show(scene, strip, about["kind"])
