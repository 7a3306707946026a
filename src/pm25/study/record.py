"""A study folder's record of the package that its notebooks, params and pipeline came from."""

import hashlib
import re
from functools import cache
from importlib import metadata
from pathlib import Path

import yaml
from pydantic import BaseModel, ValidationError

from pm25.core.errors import InputError

PACKAGE = Path(__file__).resolve().parents[1]
RECORD = "pm25.lock"  # `package` of params/pipeline.yaml in a study folder
SOURCES = "src/pm25"  # `package` in the repository
SHIPPED = (".py", ".yaml", ".npz")  # code, the table of file formats, and weights


class Record(BaseModel):
    """What was delivered to a folder. An upgrade compares the folder with it, to tell what the user has changed."""

    version: str
    sources: str  # a digest of the package's files
    presets: list[str]
    checksums: dict[str, str]  # of each file but the YAML params, by its path in the folder
    params: dict[str, str]  # the text of each of those, likewise


def version() -> str:
    return metadata.version("pm25")


@cache
def sources_digest() -> str:
    """The same for a wheel and for an editable install of one commit, wherever they lie."""
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*") if path.suffix in SHIPPED):
        if not name.startswith("template/") and ".ipynb_checkpoints" not in name:
            content = (PACKAGE / name).read_bytes().replace(b"\r\n", b"\n")  # git may have changed the line ends
            digest.update(f"{name}\0".encode() + content + b"\0")
    return digest.hexdigest()


def read(root: Path) -> Record | None:
    """The folder's record. The repository has none, nor has a folder made by 0.1."""
    if not (root / RECORD).exists():
        return None
    try:
        return Record.model_validate_json((root / RECORD).read_bytes())
    except ValidationError:
        raise InputError(f"{RECORD} is damaged. Restore it from git, or delete it and run `pm25 upgrade`.") from None


def refuse_newer(record: Record | None) -> None:
    def numbers(release: str) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", release)[:3]]

    if record and numbers(record.version) > numbers(version()):
        raise InputError(
            f"This study folder is from pm25 {record.version}, and the older {version()} is installed. "
            f"Install {record.version} or later."
        )


def require_current(root: Path) -> None:
    """Refuse, in one line, a folder that does not belong to the installed package."""
    try:
        package = yaml.safe_load((root / "params" / "pipeline.yaml").read_bytes())["package"]
    except OSError, yaml.YAMLError, KeyError, TypeError:
        return  # whatever reads the params next names the fault
    record = read(root)
    refuse_newer(record)
    if record is None and package == SOURCES:
        return
    if record is None or package != RECORD:
        origin = "an earlier pm25"
    elif record.version != version():
        origin = f"pm25 {record.version}"
    elif record.sources != sources_digest():
        origin = "another build of pm25"
    else:
        return
    raise InputError(f"This study folder is from {origin}, and {version()} is installed. Run `pm25 upgrade` in it.")
