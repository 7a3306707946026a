"""The params of a user's data."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from fnmatch import fnmatch
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field

from pm25.core.params import Strict
from pm25.files.columns import MEASURED, NAMES

ALL_SITES = "*"
STANDARD = "standard"  # as a clock: the sites' zone without its summer time


def zone_named(name: str) -> tzinfo | None:
    """The zone of a name such as Asia/Shanghai, GMT, UTC+8, UTC+5.5 or +05:30, or None."""
    if match := re.fullmatch(r"(?i)(?:utc|gmt)? ?([+−-]?) ?((?:0?\d|1[0-4])(?:\.\d+)?):?([0-5]\d)?", name):
        offset = timedelta(hours=float(match[2]), minutes=int(match[3] or 0))
        return timezone(offset if match[1] in ("", "+") else -offset)
    try:
        return ZoneInfo("UTC" if name.upper() in ("UTC", "GMT", "Z") else name)
    except KeyError, ValueError, OSError:
        return None


def _zone(name: str) -> str:
    if not isinstance(zone_named(name), ZoneInfo):
        raise ValueError(f"{name!r} is no time zone. Use a name such as Asia/Shanghai or UTC")
    return str(zone_named(name))


def _clock(name: str) -> str:
    if name != STANDARD and zone_named(name) is None:
        raise ValueError(f"{name!r} is no clock. Use UTC, an offset such as UTC+8, a time zone, or {STANDARD}")
    return name


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f"{name!r} is no encoding. Use a name such as gb18030, cp1252 or utf-16") from None
    return name


def _date_format(spelling: str) -> str:
    day = datetime(2024, 12, 31, tzinfo=UTC)
    with suppress(ValueError, re.error):
        if datetime.strptime(day.strftime(spelling), spelling).date() == day.date():
            return spelling
    raise ValueError(f"{spelling!r} does not spell a whole date. Use one such as %y%m%d or %d/%m/%Y %H.%M")


def _one_of(known: tuple[str, ...]) -> AfterValidator:
    def check(name: str) -> str:
        if name not in known:
            raise ValueError(f"{name!r} is not one of {', '.join(known)}")
        return name

    return AfterValidator(check)


Role = Annotated[str, _one_of(tuple(NAMES))]
Variable = Annotated[str, _one_of(MEASURED)]


class FileOptions(Strict):
    """The answers to what a file leaves open. docs/file-formats.md explains each key."""

    clock: Annotated[str, AfterValidator(_clock)] | None = None
    stamps: Literal["start", "end"] | None = None
    date_format: Annotated[str, AfterValidator(_date_format)] | None = None
    day_first: bool | None = None
    columns: dict[Role, str] = {}
    ignore: list[str] = []
    units: dict[Variable, str] = {}
    site: str | dict[str, str] | None = None
    wide: Variable | dict[str, Variable] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    sheets: list[str] = []
    missing: list[str | float] = []
    valid: list[str | int] = []


class Reading(FileOptions):
    """Which files to read, and how. The keys of `FileOptions` hold for all files, unless `per_file` says otherwise."""

    files: list[str] = Field(min_length=1)
    timezone: Annotated[str, AfterValidator(_zone)] | None = None
    coordinates: str | dict[str, tuple[float, float]] | None = None
    duplicates: Literal["refuse", "mean"] = "refuse"
    screen: bool = True
    per_file: dict[str, FileOptions] = {}

    def own_options(self, path: Path) -> dict[str, Any]:
        """The options of every pattern in `per_file` that the path matches."""
        own: dict[str, Any] = {}
        for pattern, options in self.per_file.items():
            if matches(path, pattern):
                for name, value in options.model_dump(exclude_defaults=True).items():
                    earlier = own.get(name, getattr(self, name))
                    own[name] = earlier | value if name in ("columns", "units") else value
        return own


def matches(path: Path, pattern: str) -> bool:
    """Whether a pattern fits the file's name, or the end of its path."""
    return path.name == pattern or fnmatch(f"/{path.as_posix()}", f"*/{Path(pattern).as_posix()}")


def for_file(setting: str | dict[str, str] | None, name: str) -> str | None:
    """The value for one file, of a setting that is given for all files or by file name pattern."""
    if not isinstance(setting, dict):
        return setting
    return next((value for key, value in setting.items() if key == name or fnmatch(name, key)), None)


def remedy(name: str, value: Any) -> str:
    """A key and its value, as they are typed in params. The command line rewrites them as an option."""
    return f"`{name}: {_flow(value)}`"


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(name)}: {_flow(inner)}" for name, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if re.fullmatch(r"(?i)(?!(no|yes|on|off|null|true|false)$)[a-z][\w./]*", value):  # what YAML takes for text
        return value
    return json.dumps(value, ensure_ascii=False).replace("`", r"\u0060")
