"""Finds the header and the records among the rows of a CSV file or a sheet."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import chain, islice
from statistics import mode

import pyarrow as pa

from fuzzyspark.tables.layout import TableFile

Row = tuple[int, list[str]]  # the line on which it starts, and its cells
HEAD_ROWS = 100  # the header is looked for among these
_BATCH_ROWS = 20_000
# A label, then nothing but amounts. No firm is called "Subtotal", so only that kind counts above the end.
_TOTALS = re.compile(
    r"\s*(?:(sub.?|grand )total|total[es]?|totaal|sum|summe|gesamt|合計|合计|итого)(?=.*\d)[\W\d]+", re.I
)


def fold(name: str) -> str:
    """A column name without what differs between two people typing it."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip()


def measure_width(cells: list[str]) -> int:
    """The number of cells up to the last filled one."""
    return max((at + 1 for at, cell in enumerate(cells) if cell.strip()), default=0)


def count_wanted(file: TableFile, cells: list[str]) -> int:
    return len({*map(fold, file.wanted)} & {*map(fold, cells)})


def find_header(file: TableFile, head: Sequence[Row]) -> Row:
    """The first row, or a later one under nothing but a title. With no cells if there is none."""
    given = file.layout.header_line or 0
    if given or file.layout.names or not head:
        return given, list(file.layout.names) or dict(head).get(given, [])

    def is_under_title(at: int) -> bool:
        set_apart = head[at][0] > head[at - 1][0] + 1
        return all(
            measure_width(cells) < measure_width(head[at][1])
            and (set_apart or cells[0].startswith("#") or sum(bool(cell.strip()) for cell in cells) == 1)
            for _, cells in head[:at]
        )

    usual = mode(measure_width(cells) for _, cells in reversed(head))
    # With no record under it, a row has only its names to show for being the header.
    count = len(head) if count_wanted(file, head[-1][1]) > 1 else max(1, len(head) - 1)
    rows = [head[at] for at in range(count) if is_under_title(at)]
    return max(rows, key=lambda row: (count_wanted(file, row[1]), measure_width(row[1]) >= usual))


@dataclass(frozen=True)
class TextTable:
    """A header, and the rows that are not blank, which can be read once."""

    file: TableFile
    header: Row
    head: Sequence[Row]  # the first of the rows
    rows: Iterable[Row]
    ragged: bool = False  # whether a row may stop at its last filled cell
    unfinished: bool = False  # whether the file may go on after `rows`

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([(name, pa.string()) for name in self.name_columns().values()])

    def name_columns(self) -> dict[int, str]:
        """The columns' names by position, in the caller's spelling."""
        line, cells = self.header
        if not cells:
            raise self.file.refuse(line, "there is no header. Add one", "names, or another header_line")
        spelling, columns, places = {fold(name): name for name in self.file.wanted}, {}, dict[str, int]()
        for at, cell in enumerate(cells[: measure_width(cells)]):
            if cell.strip() or any("".join(row[at : at + 1]).strip() for n, row in self.head if n > line):
                columns[at] = spelling.get(fold(cell), cell.strip()) or f"_c{at}"
                if (twin := places.setdefault(fold(columns[at]), at)) != at:
                    problem = f"columns {twin + 1} and {at + 1} have the same name. Give each its own"
                    raise self.file.refuse(line, problem, "names, with header_line if there is a header")
        return columns

    def describe_missing(self, name: str) -> str:
        """The header may really be a record, so a cell is quoted only if it is nearly the name asked for."""
        names = {fold(each): each for each in self.schema.names}
        longer = [each for each in names if re.fullmatch(rf"{re.escape(name)}_[a-z_]+", names[each])]
        close = get_close_matches(fold(name), names, 1, 0.8) or longer
        lines = [n for n, cells in self.head if n > self.header[0] and fold(name) in map(fold, cells)]
        line, side = f" = {lines[0]}" if lines else "", self.file.side
        advice = f"If that is not the header, set {side}.header_line{line}; with none, set {side}.names"
        advice = f"Did you mean {names[close[0]]!r}?" if close else advice
        return f"unknown column {name!r} in line {self.header[0] or 1} of {self.file.path}. {advice}"

    def read_records(self) -> Iterator[Row]:
        """The records' cells in the named columns."""
        held: list[Row] = []  # a row that is a total if the table ends there, and the footnotes under it
        for line, cells in chain(self._fit_rows(), [(0, [])]):
            if held and sum(bool(cell.strip()) for cell in cells) == 1:
                held.append((line, cells))
                continue
            yield from held if cells or not held else self._settle(held[0], "a row of totals") + held[1:]
            totals, held = _TOTALS.fullmatch("".join(cells)), []
            if totals and totals[1]:
                yield from self._settle((line, cells), "a row of totals")
            elif totals and re.fullmatch(r"\D+", next(cell for cell in cells if cell.strip())):
                held = [(line, cells)]
            elif cells:
                yield line, cells

    def read_batches(self, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """The records with their columns in the order of `names`; an empty cell is null."""
        own = [fold(name) for name in self.schema.names]
        if sorted(own) != sorted(map(fold, names)):
            raise self.file.refuse(self.header[0], "these are not the first file's columns. Narrow the path")
        order, records = [own.index(fold(name)) for name in names], self.read_records()
        while chunk := [cells for _, cells in islice(records, _BATCH_ROWS)]:
            arrays = [pa.array([cells[at] or None for cells in chunk], pa.string()) for at in order]
            yield pa.RecordBatch.from_arrays(arrays, list(names))

    def _fit_rows(self) -> Iterator[Row]:
        """The rows under the header. Its repeats, each of which ends a table, come with no cells."""
        (start, header), kept = self.header, list(self.name_columns())
        # Some programs end every record with a separator, but not the header, or the reverse.
        widths = {len(cells) for line, cells in self.head if line > start}
        width = widths.pop() if len(widths) == 1 and min(widths) > kept[-1] else len(header)
        unnamed = [at for at in range(width) if at not in kept]
        names = [header[at].strip().lower() for at in kept]
        for line, cells in (row for row in self.rows if row[0] > start):
            if self.ragged:
                cells = cells + [""] * (width - len(cells))
            if len(cells) != width or (unnamed and any(cells[at].strip() for at in unnamed)):
                problem = f"the row does not fit the header, with {len(cells)} fields for {len(kept)} named "
                problem += "columns. Mend it (a value that holds the separator needs quotes)"
                raise self.file.refuse(line, problem, "delimiter, header_line or quoting")
            cells = [cells[at] for at in kept] if unnamed else cells
            if cells[-1].strip().lower() != names[-1] or [cell.strip().lower() for cell in cells] != names:
                yield line, cells
            elif len(cells) > 1:
                yield line, []
            else:
                repeated = cells[0] == header[kept[0]]
                yield from self._settle((line, cells), "the header again") if repeated else [(line, cells)]

    def _settle(self, row: Row, kind: str) -> list[Row]:
        layout, label = self.file.layout, next(cell for cell in row[1] if cell.strip())
        choice = layout.doubtful_rows or ("keep" if layout.is_filtered(label) else None)
        if choice is None or (choice == "drop" and self.unfinished):
            setting = 'doubtful_rows = "drop" if it is, or "keep" if it is a record'
            raise self.file.refuse(row[0], f"this may be {kind}. Remove it", setting)
        return [row] if choice == "keep" else []
