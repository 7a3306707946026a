"""Keeps users' text, such as site names, text in spreadsheets, Markdown and terminals."""

import re
from pathlib import Path

import pandas as pd

# A spreadsheet takes a cell that starts like this for a formula, unless an apostrophe comes first.
FORMULA_STARTS = ("'", "=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")
TEXT_COLUMNS = ("site", "neighbour", "cause")
MARKDOWN_SYNTAX = re.compile(
    r"""
    [\\`*\[\]<>|$&~]
    | (?<![^\W_])_ | _(?![^\W_])  # an underscore, unless it is inside a word
    | :(?=//) | (?<=www)\.        # what would turn an address into a link
    | ^\#
    """,
    re.VERBOSE,
)


def write_csv(table: pd.DataFrame, path: Path, encoding: str = "utf-8") -> None:
    path.write_bytes(csv_bytes(table, encoding))


def csv_bytes(table: pd.DataFrame, encoding: str = "utf-8") -> bytes:
    """The table with six significant digits, and with no text that a spreadsheet would run."""
    texts = {name: table[name].map(_not_a_formula) for name in TEXT_COLUMNS if name in table}
    floats = {name: _six_digits(column) for name, column in table.select_dtypes("floating").items()}
    return table.assign(**texts, **floats).to_csv(index=False, lineterminator="\n").encode(encoding)


def _six_digits(column: pd.Series) -> pd.Categorical:
    """As text. Measurements repeat, so each distinct value is written once."""
    codes, values = pd.factorize(column + 0.0)  # which turns -0.0 into 0.0
    texts = pd.Categorical([str(float(f"{value:.6g}")) for value in values.tolist()])
    return texts.take(codes, allow_fill=True)


def _not_a_formula(text: str) -> str:
    return "'" + text if text.startswith(FORMULA_STARTS) else text


def read_csv(path: Path) -> pd.DataFrame:
    """What `write_csv` wrote. Only an empty cell is a gap, as a site may be called NA."""
    converters = dict.fromkeys(TEXT_COLUMNS, lambda text: text.removeprefix("'"))
    return pd.read_csv(path, converters=converters, keep_default_na=False, na_values=[""])


def escape(text: object) -> str:
    """Markdown that shows `text` as it is, on one line."""
    line = " ".join(str(text).split())
    return MARKDOWN_SYNTAX.sub(lambda found: f"&#{ord(found[0])};", line)


def markdown_table(table: pd.DataFrame, digits: int = 2) -> str:
    def cell(value: object) -> str:
        if pd.isna(value):
            return ""
        if isinstance(value, float):
            return f"{value:.{digits}f}"
        return escape(value)

    alignment = ["right" if pd.api.types.is_numeric_dtype(kind) else "left" for kind in table.dtypes]
    cells = table.astype(object).map(cell).rename(columns=escape)
    return cells.to_markdown(index=False, disable_numparse=True, colalign=alignment if len(table) else None)


def for_terminal(line: str, encoding: str) -> str:
    """One line, with escapes in place of control characters and of those that the terminal's encoding lacks."""
    shown = "".join(character if character.isprintable() else ascii(character)[1:-1] for character in line)
    return shown.encode(encoding, "backslashreplace").decode(encoding)
