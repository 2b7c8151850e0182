"""One script for Wiggins' eight octants, against Table 1: `python -m tools.cue_statistics`."""

from collections.abc import Mapping, Sequence

import numpy as np

from addon.behaviour.actor import Actor
from addon.behaviour.performance import perform
from addon.formats.library import Library
from addon.jobs import finish
from addon.maths import Floats, Mask
from addon.model.clip import Clip
from addon.model.cues import CUES
from addon.model.events import Inputs
from addon.model.persona import OCTANTS, octant_place
from addon.model.timeline import Script, Timeline

# Each statistic has the cues whose scores predict it.
_PREDICTORS = {
    "mean smile": ("joy",),
    "mean frown": ("anger",),
    "mean sneer": ("contempt",),
    "blinks a minute": ("slow-blink", "fast-blink"),
    "turns a minute": ("slow-turn", "fast-turn"),
    "nods a minute": ("slow-nod", "fast-nod"),
    "averted looks a minute": ("slow-avert", "fast-avert"),
    "two-brow raises a minute": ("slow-two-brow", "fast-two-brow"),
    "one-brow raises a minute": ("slow-one-brow", "fast-one-brow"),
    "mean tilt, degrees": ("head-rest-side",),
    "mean droop, degrees": ("head-rest-down",),
}


def _statistics(clip: Clip) -> list[float]:
    """Read the statistics from the mixed channels alone, in the order of `_PREDICTORS`."""

    def swing(values: Floats) -> Floats:
        return values - np.median(values)

    def rate(is_on: Mask) -> float:
        return (np.diff(is_on.astype(int)) > 0).sum() * 60 / clip.times[-1]

    track = clip.track
    return [
        track("AU12_R").mean(),
        track("AU04_L").mean(),
        track("AU14_L").mean(),
        rate(track("AU45_L") > 0.9),
        rate(np.abs(swing(track("head_yaw"))) > 3.5),
        rate(swing(track("head_pitch")) < -3.5),
        rate(np.abs(track("gaze_yaw") + track("head_yaw")) > 6),
        rate(swing(np.minimum(track("AU02_L"), track("AU02_R"))) > 0.3),
        rate(np.abs(swing(track("AU02_L") - track("AU02_R"))) > 0.35),
        track("head_roll").mean(),
        -track("head_pitch").mean(),
    ]


def measured(minutes: float) -> dict[str, Floats]:
    script, library = [Script.fixed(Timeline(duration=60 * minutes))], Library()
    rows = [
        _statistics(
            finish(perform(script, Actor(library.character(octant)), 24, Inputs(), print)).clip
        )
        for octant in OCTANTS
    ]
    return dict(zip(_PREDICTORS, np.transpose(rows), strict=True))


def agreements(
    statistics: dict[str, Floats], scores: Mapping[str, Sequence[float]]
) -> dict[str, float]:
    """Return each statistic's correlation with its cues' scores along each octant's direction."""
    places = np.array([[*octant_place(code).values()] for code in OCTANTS])
    predicted = {
        name: np.mean([scores[cue] for cue in cues], 0) for name, cues in _PREDICTORS.items()
    }
    return {
        name: np.corrcoef(row, places @ predicted[name])[0, 1] for name, row in statistics.items()
    }


if __name__ == "__main__":
    correlations = agreements(table := measured(10), {name: CUES[name].scores for name in CUES})
    print("| |", " | ".join(OCTANTS), "| r |")
    for name, row in table.items():
        print(
            f"| {name} |",
            " | ".join(f"{value:.2g}" for value in row),
            f"| {correlations[name]:.2f} |",
        )
