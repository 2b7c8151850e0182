"""CSV of numbers as programs and spreadsheets save it, read a block at a time."""

import csv
import re
from collections.abc import Callable, Collection, Container, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from ..errors import MienError, Warn, located, quoted
from ..maths import Floats, Ints
from ..model.events import MAX_SECONDS
from .files import read_lines

MAX_ROWS = 1_000_000
MAX_RECORDING_SECONDS = 2 * MAX_SECONDS
_BLOCK, _MAX_TITLE_ROWS = 2000, 20
# These are how R, pandas, spreadsheets and C runtimes write a value that is missing.
_NO_VALUE = re.compile(r"|-+|n/?a|<na>|null|none|#\S+|-?nan\(ind\)|-?1\.#\w+", re.IGNORECASE)
Row = tuple[int, list[str]]


class Table:
    def __init__(self, path: Path, clocks: Collection[str], warn: Warn) -> None:
        """Find the header, which is the first row that names one of `clocks` in any letter case."""
        self.path, self._lines, self._warn = path, read_lines(path), warn
        rows = (row for row in self._lines if not row[1].startswith("#"))
        for self.line, header in islice(rows, _MAX_TITLE_ROWS):
            self._separator = max(",;\t|", key=header.count)
            self.names = [name.strip() for name in self._cells(header)]
            self.columns = {name.lower(): index for index, name in enumerate(self.names) if name}
            if self.columns.keys() & set(clocks):
                return
        cause = f"this is no capture that Mien knows: no column is called {' or '.join(clocks)}"
        raise MienError(cause, path, 1)

    def warn(self, cause: str, line: int | None = None) -> None:
        self._warn(located(cause, self.path, line))

    def warn_of_others(self, known: Container[str]) -> None:
        """Warn of the columns whose lower-case names are not in `known`."""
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
                cells = [cell.replace(",", ".") for cell in self._cells(line)]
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
        lower = [name.lower() for name in self.names]
        if twice := next(
            (self.names[index] for index in columns if lower.count(lower[index]) > 1), None
        ):
            raise MienError(f"the column {quoted(twice)} is there twice", self.path, self.line)
        lines, blocks, last, blank = [], [], max(columns) + 1, set[int]()
        while block := list(islice(rows, _BLOCK)):
            lines += [number for number, _ in block]
            blank.update(number for number, cells in block if not cells)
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
        self._warn_of_gaps(np.array(lines), values, columns, blank)
        return np.array(lines), values

    def _warn_of_gaps(
        self, lines: Ints, values: Floats, columns: Sequence[int], blank: set[int]
    ) -> None:
        """Name the first missing value, apart from the rows in which the tracker lost the face."""
        is_missing = np.isnan(values) & ~np.isin(lines, list(blank))[:, None]
        if len(rows := np.flatnonzero(is_missing.any(axis=1))):
            name = self.names[columns[is_missing[rows[0]].argmax()]]
            others = f", as in {len(rows) - 1} more rows" * (len(rows) > 1)
            cause = f"{name} has no value here{others}; the values around it are used"
            self.warn(cause, int(lines[rows[0]]))

    def _cells(self, line: str) -> list[str]:
        return next(csv.reader([line], delimiter=self._separator, skipinitialspace=True), [])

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

    def clock(self, lines: Ints, times: Floats) -> Floats:
        """Check the rows' times, and return them counted from the first."""
        if (missing := np.isnan(times)).any():
            raise MienError("this row has no time", self.path, int(lines[missing.argmax()]))
        if (back := np.diff(times) < 0).any():
            raise MienError(
                "the time goes backwards here", self.path, int(lines[back.argmax() + 1])
            )
        if (late := times - times[0] > MAX_RECORDING_SECONDS).any():
            raise MienError(
                "this row comes after the limit of two hours; are its times in seconds?",
                self.path,
                int(lines[late.argmax()]),
            )
        return times - times[0]


def fill_gaps(times: Floats, values: Floats) -> Floats:
    """Replace NaNs by interpolating straight across them."""
    is_there = ~np.isnan(values)
    if is_there.all() or not is_there.any():
        return np.nan_to_num(values)
    return np.interp(times, times[is_there], values[is_there])
