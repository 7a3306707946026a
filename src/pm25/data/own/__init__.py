"""Reads a user's own files: CSV or Excel, long or wide, and Chinese day files. See docs/file-formats.md.

Files become tables (`tables`), whose columns get roles (`columns`) and are parsed (`stamps`, `values`) into pieces
(`layout`), which are given sites (`sites`) and joined (`merge`). `files` runs these steps.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pm25.data.own.options import ALL_SITES, Reading

if TYPE_CHECKING:
    from pm25.data.own.files import read_day_files, read_files
    from pm25.data.own.merge import native_step_hours
    from pm25.data.own.summary import check, describe
    from pm25.data.own.values import drop_impossible

__all__ = [
    "ALL_SITES",
    "Reading",
    "check",
    "describe",
    "drop_impossible",
    "native_step_hours",
    "read_day_files",
    "read_files",
]
_HOMES = {
    "read_day_files": "files",
    "read_files": "files",
    "native_step_hours": "merge",
    "check": "summary",
    "describe": "summary",
    "drop_impossible": "values",
}


def __getattr__(name: str) -> Any:
    """Import pandas only when something is read, so that the command line starts quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
