"""From the files on disk to tables: CSV, workbooks, Parquet and Open-Meteo's JSON, within the limits of size."""

import csv
import glob
import gzip
import io
import json
import re
import warnings
import zipfile
import zlib
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa

from pm25.core.errors import InputError
from pm25.core.memory import memory_bytes
from pm25.files.columns import LABELS, meaning
from pm25.files.findings import count
from pm25.files.formats import Rows, missing_header, recognise
from pm25.files.options import Reading, remedy
from pm25.files.tables import MAX_TITLE_ROWS, Table, find_header, read_header, text

MAX_BYTES = 4 * 2**30  # of all files together, unpacked
MAX_WORKBOOK_BYTES = 100 * 2**20
# The bytes of memory that reading takes at its peak, for each byte of a file, cell of a table and row of the result.
MEMORY_PER_BYTE = 4
MEMORY_PER_CELL = 24
MEMORY_PER_ROW = 250
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".dat", ".gz", ".parquet", ".json", *WORKBOOKS)  # of the files taken from a folder
_HEAD_BYTES = 2**23  # in which the header is looked for
_DAY_FILE_HEADER = re.compile(rb"date,hour,type,[^\r\n]+")


def expand(name: str | Path, folder: Path) -> list[Path]:
    """The files and folders that a name or a pattern stands for."""
    path = Path(name).expanduser()
    if (folder / path).exists():
        return [folder / path]
    return [folder / match for match in sorted(glob.glob(str(path), root_dir=folder, recursive=True))]  # noqa: PTH207


def _inside(matches: list[Path]) -> list[Path]:
    """The files in those that are folders, but for hidden ones and a spreadsheet's lock files."""
    return sorted(path for match in matches if match.is_dir() for path in match.rglob("[!.~]*") if path.is_file())


def files_in(names: Sequence[str | Path]) -> list[Path]:
    """Every file, a table or not, that names, folders and patterns stand for."""
    matches = [match for name in names for match in expand(name, Path())]
    return sorted([*filter(Path.is_file, matches), *_inside(matches)])


def find(names: list[str], folder: Path, quality: dict[str, int]) -> list[Path]:
    """The tables that these names of files, folders and patterns stand for. Each name must have one."""
    paths: dict[Path, Path] = {}
    for name in names:
        matches = expand(name, folder)
        files = [match for match in matches if match.is_file()]
        for inner in _inside(matches):
            if inner.suffix.lower() in SUFFIXES:
                files.append(inner)
            else:
                count(quality, f"{inner.name} is not a table by its name, skipped", 1)
        if not files:
            raise InputError(f"No CSV, Excel or Parquet file matches {folder / name}. Check the name.")
        paths |= {file.resolve(): file for file in files}
    return list(paths.values())


class Opener:
    """Opens the files of one reading, and counts their size against the limit."""

    def __init__(self, reading: Reading, quality: dict[str, int]) -> None:
        self.reading = reading
        self.quality = quality
        self.memory = memory_bytes() // 2  # the most that reading may take
        self.max_bytes = min(MAX_BYTES, self.memory // MEMORY_PER_BYTE)
        self.bytes = 0
        self.day_files: dict[bytes, list[tuple[Path, bytes]]] = {}

    def tables(self, path: Path) -> list[Table]:
        """The tables of a file. Day files are held back for `joined_day_files`."""
        try:
            if path.suffix.lower() in WORKBOOKS:
                return self._workbook(path)
            if path.suffix.lower() == ".parquet":
                return [self._parquet(path)]
            content = self._bytes(path)
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowException) as error:
            raise InputError(f"{path.name} cannot be read: {error}. Save or download it again.") from None
        if re.fullmatch(rb"(\xef\xbb\xbf)?\s*", content):
            count(self.quality, f"{path.name} is empty, skipped", 1)
        elif re.match(rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|head|body|h1|\?xml)", content):
            count(self.quality, f"{path.name} is a web page, not a table, skipped", 1)
        elif content.startswith(b"PK\x03\x04"):
            raise InputError(f"{path.name} is a zip archive. Unpack it, and give the files in it.")
        elif re.match(rb'\s*(\[\s*)?\{\s*"', content):
            return self._open_meteo_json(path, content)
        elif header := _DAY_FILE_HEADER.match(content):
            self.day_files.setdefault(header[0], []).append((path, content))
        else:
            return [self._csv(path, content)]
        return []

    def joined_day_files(self, files: list[tuple[Path, bytes]]) -> Table:
        """Read day files that share a header as one table: years of them are too many to parse one by one."""
        first, content = files[0]
        lines = content.splitlines()[:1]
        joined = []
        for path, content in files:
            joined.append((len(lines), path.name))
            lines += content.splitlines()[1:]
            if not content.endswith(b"\n") and lines[-1].count(b",") < lines[0].count(b","):
                lines[-1] = lines[-1].rpartition(b",")[0]  # a download cut short, perhaps within a number
        table = self._csv(first, b"\n".join(lines))
        table.name += f" and {len(files) - 1:,} more" if len(files) > 1 else ""
        table.joined = joined
        return table

    def too_large(self) -> InputError:
        return InputError(
            f"The files are past the limits of {self.max_bytes / 2**30:.2g} GB unpacked and {self.memory / 2**30:.2g} "
            "GB of memory to read them in. Use fewer sites or years."
        )

    def _take(self, size: int = 0, cells: int = 0) -> None:
        self.bytes += size
        if self.bytes > self.max_bytes or cells * MEMORY_PER_CELL > self.memory:
            raise self.too_large()

    def _options(self, path: Path) -> Reading:
        return self.reading.model_copy(update=self.reading.own_options(path))

    def _table(self, path: Path, rows: Rows, top: int) -> Table:
        """A table without its cells, whose index starts at the number of the first row of data."""
        header, first = read_header(rows, top)
        titles = [[cell.strip() for cell in row] for row in rows[:top]]
        return Table(
            name=path.name,
            stem=Path(path.name.removesuffix(".gz")).stem,
            titles=titles,
            header=header,
            cells=pd.DataFrame(index=pd.RangeIndex(first + 1, first + 1)),
            format=recognise(path.name, titles, missing_header(rows) or rows[top], rows[first:]),
            options=self._options(path),
            own_keys=set(self.reading.own_options(path)),
        )

    def _bytes(self, path: Path) -> bytes:
        with path.open("rb") as stream:
            packed = stream.read(2) == b"\x1f\x8b"  # the archive of day files has gzip under .csv names
        if not packed:
            self._take(path.stat().st_size)
            return path.read_bytes()
        count(self.quality, f"{path.name} is gzip under another name, unpacked", path.suffix.lower() != ".gz")
        with gzip.open(path) as unpacked:
            self._take(unpacked.seek(self.max_bytes + 1))  # unpacks without keeping, and stops at the end
            unpacked.seek(0)
            return unpacked.read()

    def _csv(self, path: Path, content: bytes) -> Table:
        options = self._options(path)
        encoding = options.encoding or "utf-8-sig"
        try:
            head = io.TextIOWrapper(io.BytesIO(content[:_HEAD_BYTES]), encoding, "replace")
            lines = list(islice(head, MAX_TITLE_ROWS + 2))
            separator, rows, top = _split_lines(lines, options)
            table = None if top is None else self._table(path, rows, top)
            if table is None or not table.format.ascii_only or "\0" in lines[0]:  # as in UTF-16
                content.decode(encoding)
            if table is None or top is None:
                raise _no_header(path.name)
            width = max(map(len, [table.header, *rows[top:]])) + 1
            self._take(cells=max(content.count(b"\n"), content.count(b"\r")) * width)
            _fill(table, _parse_csv(content, table, separator, width))
        except UnicodeError:
            raise InputError(
                f"{path.name} is not {encoding.removesuffix('-sig')} text. Save it as CSV UTF-8, or set "
                "`encoding: cp1252` for Western Windows, `encoding: gb18030` for Chinese, `encoding: utf-16` for "
                "Excel's Unicode text."
            ) from None
        except (pd.errors.ParserError, csv.Error) as error:
            raise InputError(f"{path.name} is not a regular table ({str(error).strip()}). Correct that row.") from None
        return table

    def _workbook(self, path: Path) -> list[Table]:
        from python_calamine import CalamineError, CalamineWorkbook

        options = self._options(path)
        if path.stat().st_size > MAX_WORKBOOK_BYTES:
            raise InputError(
                f"{path.name} is past the {MAX_WORKBOOK_BYTES >> 20} MB limit of workbooks. Save it as CSV."
            )
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                self._take(sum(member.file_size for member in archive.infolist()))
        try:
            with CalamineWorkbook.from_path(path) as book:
                if absent := set(options.sheets) - set(book.sheet_names):
                    raise InputError(
                        f"{path.name} has no sheet {min(absent)!r}. Choose `sheets` of {book.sheet_names}."
                    )
                sheets = {
                    name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                    for name in options.sheets or book.sheet_names
                }
        except CalamineError as error:
            raise InputError(f"{path.name} cannot be read as a workbook: {error}. Save it again as .xlsx.") from None
        tables = []
        for sheet, cells in sheets.items():
            rows = [[text(cell) for cell in row] for row in cells[: MAX_TITLE_ROWS + 2]]
            top = find_header(rows, options.columns)
            if top is None and options.sheets:
                raise _no_header(f"{path.name}[{sheet}]")
            if top is not None:
                table = self._table(path, rows, top)
                _fill(table, pd.DataFrame(cells[_rows_before(table) :], columns=range(len(rows[0])), dtype=object))
                table.sheet = sheet
                if len(options.sheets) > 1:
                    table.name = f"{path.name}[{sheet}]"
                    table.stem = sheet
                tables.append(table)
        if not tables:
            raise _no_header(path.name)
        if len(tables) > 1 and not options.sheets:
            choice = remedy("sheets", [table.sheet for table in tables])
            raise InputError(f"{path.name} has tables on several sheets. Set {choice}, or only some of them.")
        return tables

    def _parquet(self, path: Path) -> Table:
        from pyarrow import parquet

        with parquet.ParquetFile(path) as file:
            self._take(path.stat().st_size, file.metadata.num_rows * file.metadata.num_columns)
            columns = file.read([field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)])
        header = []
        cells = {}
        for position, (name, column) in enumerate(zip(columns.column_names, columns.columns, strict=True)):
            if name.startswith("__index_level"):  # a data frame's unnamed index
                name = "time" if pa.types.is_timestamp(column.type) else ""
            if pa.types.is_decimal(column.type):
                column = column.cast(pa.string()).cast(pa.float64())
            header.append(name)
            cells[position] = column.to_pandas()
        if find_header([header], self._options(path).columns) is None:
            raise _no_header(path.name)
        return _fill(self._table(path, [header], 0), pd.DataFrame(cells))

    def _open_meteo_json(self, path: Path, content: bytes) -> list[Table]:
        """A reply, laid out as the service's CSV is. A reply for several places has a table for each."""
        tables = []
        try:
            replies = json.loads(content)
            for number, reply in enumerate(replies if isinstance(replies, list) else [replies]):
                block = next(name for name in ("hourly", "minutely_15", "daily") if name in reply)
                units = reply[f"{block}_units"]
                header = [f"{name} ({units.get(name, '')})" for name in reply[block]]
                cells = pd.DataFrame(dict(enumerate(reply[block].values())))
                if isinstance(replies, list):
                    cells[len(header)] = number
                    header.append("location_id")
                titles = [["utc_offset_seconds", "timezone_abbreviation"], [str(reply["utc_offset_seconds"])]]
                tables.append(_fill(self._table(path, [*titles, header], 2), cells))
        except ValueError, KeyError, TypeError, AttributeError, StopIteration, RecursionError:
            count(self.quality, f"{path.name} is JSON, but not a whole reply of Open-Meteo, skipped", 1)
            return []
        return tables


def _split_lines(lines: list[str], options: Reading) -> tuple[str, Rows, int | None]:
    """The separator that gives the widest header, the rows split by it, and the header's index."""
    splits: dict[tuple[int, int], tuple[str, Rows, int]] = {}
    for separator in ",;\t|":
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        if (top := find_header(rows, options.columns)) is not None:
            filled = [cell for cell in rows[top] if cell.strip()]
            known = [cell for cell in filled if meaning(cell, options.columns)[0]]
            splits.setdefault((len(filled), len(known)), (separator, rows, top))
    return splits[max(splits)] if splits else (",", [], None)


def _parse_csv(content: bytes, table: Table, separator: str, width: int) -> pd.DataFrame:
    roles = [table.meaning(header)[0] for header in table.header]
    as_text = {column: "category" for column, role in enumerate(roles) if role in LABELS and role != "value"}
    if separator != "," or table.options.decimal == ",":  # the decimal mark is in doubt
        as_text = dict.fromkeys(range(width), "object") | as_text
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        return pd.read_csv(
            io.BytesIO(content),
            sep=separator,
            encoding=table.options.encoding or "utf-8-sig",
            encoding_errors="replace",
            skiprows=_rows_before(table),
            names=range(width),
            dtype=as_text,
            keep_default_na=False,
            na_values={column: ["", "NA"] for column in set(range(width)) - set(as_text)},
            skipinitialspace=True,
            lineterminator=None if b"\n" in content else "\r",
            skip_blank_lines=False,
            on_bad_lines="skip" if table.format.layout == "open-meteo" else "error",  # its later blocks may be wider
        )


def _rows_before(table: Table) -> int:
    return table.cells.index.start - 1


def _fill(table: Table, cells: pd.DataFrame) -> Table:
    first = _rows_before(table) + 1
    table.cells = cells.set_axis(pd.RangeIndex(first, first + len(cells)))
    return table


def _no_header(name: str) -> InputError:
    return InputError(
        f"{name} has no header with a time column in its first {MAX_TITLE_ROWS} rows. Times must run down the rows. "
        "If their column has an unusual name, set `columns: {time: NAME}`."
    )
