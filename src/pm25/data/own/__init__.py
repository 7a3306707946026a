"""Reads a user's own files: CSV or Excel, long or wide, and Chinese day files. See docs/file-formats.md."""

from pm25.data.own.day_files import read_day_files
from pm25.data.own.values import drop_impossible

__all__ = ["drop_impossible", "read_day_files"]
