"""Finds where a transcript and the recognised words agree."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_WINDOW = 400  # Matching this many words at a time keeps the cost linear.


class Run(NamedTuple):
    a: int  # The run starts at this word of the transcript.
    b: int  # It starts at this one of the recognised words.
    size: int


def anchors(words: list[str], heard: list[str]) -> list[Run]:
    """Return the runs of matching words in order, with an empty one at each end.

    A single word is too little to count.
    """
    runs: list[Run] = []
    for a, b in pairs(words, heard):
        if runs and (runs[-1].a + runs[-1].size, runs[-1].b + runs[-1].size) == (a, b):
            runs[-1] = runs[-1]._replace(size=runs[-1].size + 1)
        else:
            runs.append(Run(a, b, 1))
    sure = (run for run in runs if run.size >= min(2, len(words)))
    return [Run(0, 0, 0), *sure, Run(len(words), len(heard), 0)]


def pairs(words: list[str], heard: list[str]) -> Iterator[tuple[int, int]]:
    """Yield the pairs of a longest common subsequence.

    Taking the longest match first would go astray in a chorus.
    """
    a = b = 0
    while a < len(words) and b < len(heard):
        same = np.array(words[a : a + _WINDOW])[:, None] == np.array(heard[b : b + _WINDOW])
        rows, columns = same.shape
        # Each cell counts the matches that are still to be had from there.
        left = np.zeros((rows + 1, columns + 1), int)
        for row in range(rows - 1, -1, -1):
            best = np.maximum(left[row + 1, :-1], left[row + 1, 1:] + same[row])
            left[row, :-1] = np.maximum.accumulate(best[::-1])[::-1]
        row = column = 0
        # The window's later half may be wrong for want of what follows it.
        while row < rows and column < columns and max(row, column) < _WINDOW / 2:
            if same[row, column]:
                yield a + row, b + column
            if left[row + 1, column + 1] + same[row, column] == left[row, column]:
                row, column = row + 1, column + 1
            elif left[row + 1, column] == left[row, column]:
                row += 1
            else:
                column += 1
        a, b = a + row, b + column
