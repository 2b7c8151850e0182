"""CSV of numbers as programs and spreadsheets save it, read a block at a time."""

import csv
import re
from collections.abc import Callable, Collection, Container, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ..errors import MienError, Warn, located, quoted
from ..maths import Floats, Ints

MAX_ROWS = 1_000_000
_BLOCK, _MAX_TITLE_ROWS = 2000, 20
# These are how R, pandas, spreadsheets and C runtimes write a value that is missing.
_NO_VALUE = re.compile(r"|-+|n/?a|<na>|null|none|#\S+|-?nan\(ind\)|-?1\.#\w+", re.IGNORECASE)
Row = tuple[int, list[str]]


class Table:
    def __init__(
        self,
        path: Path,
        lines: Iterator[tuple[int, str]],
        rank: Callable[[Collection[str]], int],
        warn: Warn,
    ) -> None:
        """Find the header: the first row whose keys rank highest, and above 0.

        A column's key is its name in lower case, with underscores for spaces.
        """
        self.path, self._warn = path, warn
        self.lost_lines: set[int] = set()  # In these the tracker lost the face.
        opening = _opening(lines)
        ranks = [0 if line.startswith("#") else rank(_columns(line)) for _, line in opening]
        if not any(ranks):
            cause = "this is no capture that Mien knows: it has no column of times or of shapes"
            raise MienError(cause, path, 1)
        place = ranks.index(max(ranks))
        self.titles = "\n".join(line for _, line in opening[:place])
        self.line, header = opening[place]
        self._separator, self._lines = _separator_of(header), chain(opening[place + 1 :], lines)
        self.names, self.columns = _names(header), _columns(header)

    def warn(self, cause: str, line: int | None = None) -> None:
        self._warn(located(cause, self.path, line))

    def warn_of_others(self, known: Container[str]) -> None:
        """Warn of the columns whose keys are not in `known`."""
        if others := [
            self.names[index] for name, index in self.columns.items() if name not in known
        ]:
            listed = ", ".join(map(quoted, others[:8]))
            self.warn(f"unknown columns are left out: {listed}", self.line)

    def rows(self, is_whole: Callable[[list[str]], bool] = lambda cells: False) -> Iterator[Row]:
        """Yield each row's line number and cells, with decimal commas turned into points.

        A last row that is shorter than others has been cut off, unless `is_whole` says not.
        """
        held, width = None, 0
        for row in self._split_rows():
            if held:
                width = max(width, len(held[1]))
                yield held
            held = row
        if held and len(held[1]) < width and not is_whole(held[1]):
            self.warn("the last row is cut off, and is left out", held[0])
        elif held:
            yield held

    def _split_rows(self) -> Iterator[Row]:
        count = 0
        for number, line in self._lines:
            if (line.startswith("#") and self._separator not in line) or not line.strip(',;\t|" '):
                continue
            if (count := count + 1) > MAX_ROWS:
                raise MienError(
                    f"there are more rows than the limit of {MAX_ROWS:,}", self.path, number
                )
            line = line.replace("\N{MINUS SIGN}", "-")
            if self._separator != ",":
                line = line.replace(",", ".")
            if '"' in line:
                cells = [cell.replace(",", ".") for cell in _cells(line, self._separator)]
            else:
                cells = line.split(self._separator)
            if any(map(str.strip, cells[len(self.names) :])):
                raise MienError(
                    f"this row has {len(cells)} values, and the header {len(self.names)}",
                    self.path,
                    number,
                )
            yield number, cells

    def numbers(self, rows: Iterator[Row], columns: Sequence[int]) -> tuple[Ints, Floats]:
        """Return the line numbers, and these columns. An empty or missing cell is NaN."""
        lower = [*map(_key, self.names)]
        if twice := next(
            (self.names[index] for index in columns if lower.count(lower[index]) > 1), None
        ):
            raise MienError(f"the column {quoted(twice)} is there twice", self.path, self.line)
        lines, blocks, last = [], [], max(columns, default=0) + 1
        while block := list(islice(rows, _BLOCK)):
            lines += [number for number, _ in block]
            try:
                blocks.append(
                    np.array(
                        [[cells[index] for index in columns] for _, cells in block], dtype=float
                    )
                )
            except (ValueError, IndexError):
                blocks.append(
                    np.array(
                        [
                            self._slowly(number, cells + [""] * last, columns)
                            for number, cells in block
                        ]
                    )
                )
        if not blocks:
            raise MienError("there are no rows under its header", self.path, self.line)
        values = np.concatenate(blocks)
        values[np.abs(values) > 1e12] = np.nan
        self._warn_of_gaps(np.array(lines), values, columns)
        return np.array(lines), values

    def _warn_of_gaps(self, lines: Ints, values: Floats, columns: Sequence[int]) -> None:
        """Name the first missing value, apart from the rows in which the tracker lost the face."""
        is_missing = np.isnan(values) & ~np.isin(lines, [*self.lost_lines])[:, None]
        if len(rows := np.flatnonzero(is_missing.any(axis=1))):
            name = self.names[columns[is_missing[rows[0]].argmax()]]
            others = f", as in {len(rows) - 1} more rows" * (len(rows) > 1)
            cause = f"{name} has no value here{others}; the values around it are used"
            self.warn(cause, int(lines[rows[0]]))

    def _slowly(self, line: int, cells: list[str], columns: Sequence[int]) -> list[float]:
        values = []
        for index in columns:
            try:
                cell = cells[index].strip()
                values.append(np.nan if _NO_VALUE.fullmatch(cell) else float(cell))
            except ValueError as error:
                cause = f"{self.names[index]} must be a number, not {quoted(cells[index].strip())}"
                raise MienError(cause, self.path, line) from error
        return values


def _opening(lines: Iterator[tuple[int, str]]) -> list[tuple[int, str]]:
    """Return the lines in which the header may be. Comments do not count towards them."""
    opening, count = [], 0
    for row in islice(lines, _BLOCK):
        opening.append(row)
        if (count := count + (not row[1].startswith("#"))) == _MAX_TITLE_ROWS:
            break
    return opening


def _separator_of(header: str) -> str:
    return max(",;\t|", key=header.count)


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _names(header: str) -> list[str]:
    return [name.strip() for name in _cells(header, _separator_of(header))]


def _key(name: str) -> str:
    return name.lower().replace(" ", "_")


def _columns(header: str) -> dict[str, int]:
    return {_key(name): index for index, name in enumerate(_names(header)) if name}


def fill_gaps(times: Floats, values: Floats) -> Floats:
    """Replace NaNs by interpolating straight across them."""
    is_there = ~np.isnan(values)
    if is_there.all() or not is_there.any():
        return np.nan_to_num(values)
    return np.interp(times, times[is_there], values[is_there])
