"""Reads scripts that come over the network. They have limits, and can name no file."""

import re

from ..audio.speech import piper, synthesis
from ..behaviour.player import Playback
from ..errors import MienError, quoted
from ..formats import readers
from ..formats.library import ClosedLibrary
from ..formats.read_context import ReadContext
from ..model.events import Inputs
from ..model.sound import Voice
from ..model.timeline import Script, Timeline, line_timeline

_LETTERS_PER_LINE = 10  # Starting a line costs about as much as speaking this many letters.
_MAX_MOVES, _MAX_SECONDS = 300, 120.0


class RemoteScripts:
    def __init__(self, source: str, voice: Voice, max_letters: int) -> None:
        """Set the voice and the limit. `source` is what messages call the thing that was sent."""
        self._source, self._voice, self._max_letters = source, voice, max_letters

    def script(self, text: str) -> Script:
        letters = 0

        def check(text: str, voice: Voice) -> None:
            nonlocal letters
            letters += len(text) + _LETTERS_PER_LINE
            self._require_short(letters - _LETTERS_PER_LINE)
            if piper.is_file(voice) and voice.variant != self._voice.variant:
                raise MienError(f"a {self._source} cannot name a voice's file")
            synthesis.check(text, voice)

        context = ReadContext(
            ClosedLibrary(), synthesis.synthesize_line, check, max_moves=_MAX_MOVES
        )
        return readers.parse(text, self._source, context)

    def timeline(self, script: Script) -> Timeline:
        timeline = script.schedule(Inputs(), self._voice)
        if timeline.duration > _MAX_SECONDS or timeline.persona.cues:
            raise MienError(f"a command may last {_MAX_SECONDS:g} s at most, and change no cue")
        require_no_targets(timeline)
        return timeline

    def line(self, text: str) -> Timeline:
        self._require_short(len(text))
        synthesis.check(text, self._voice)
        return self.timeline(
            Script.fixed(line_timeline(synthesis.synthesize_line(text, self._voice)))
        )

    def _require_short(self, letters: int) -> None:
        if letters > self._max_letters:
            raise MienError(
                f"a {self._source} may have {self._max_letters} characters spoken at most"
            )


def require_no_targets(timeline: Timeline) -> None:
    for name, place in timeline.targets.items():
        cause = f"a live face cannot look at an object such as {quoted(name)}; give yaw and pitch"
        raise MienError(cause, *place)


def pass_on(text: str, player: Playback) -> None:
    """Give the player an `event NAME VALUE` or a `data NAME TEXT`."""
    found = re.fullmatch(r"(?is)(event|data)\s+([^\s=]{1,80})[\s=]+(.{1,300})", text)
    if not found:
        raise MienError("expected a name, and a value of up to 300 characters")
    (player.raise_event if found[1].lower() == "event" else player.set_data)(found[2], found[3])
