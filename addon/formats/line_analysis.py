"""What was heard in a line, as JSON."""

from dataclasses import asdict
from typing import Any

from ..model.phones import Phone
from ..model.sound import AudioAnalysis, Feeling, Noise, Word


def analysis_document(analysis: AudioAnalysis | None) -> dict[str, Any]:
    analysis = analysis or AudioAnalysis()
    rounded = {
        name: [
            (row[0], *(round(float(value), 4) for value in row[1:]))
            for row in getattr(analysis, name)
        ]
        for name in ("phones", "words")
    }
    return asdict(analysis) | rounded


def parse_analysis(document: dict[str, Any]) -> AudioAnalysis:
    return AudioAnalysis(
        [Phone(*row) for row in document["phones"]],
        [tuple(row) for row in document["moods"]],
        [tuple(row) for row in document["beats"]],
        [Word(*row) for row in document.get("words", ())],
        [Feeling(*row) for row in document.get("feelings", ())],
        [Noise(*row) for row in document.get("noises", ())],
    )
