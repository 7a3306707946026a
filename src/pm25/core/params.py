"""Finds the study folder and reads its params. An unknown key is an error."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from pm25.core.errors import InputError


class Strict(BaseModel):
    """Base of every params block."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """A notebook shows a block as its params file would."""
        printer.text(yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False, allow_unicode=True).strip())


def study_root() -> Path:
    """The working directory or the nearest folder above it that holds a study."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "params" / "experiments.yaml").is_file():
            return folder
    raise InputError(f"{Path.cwd()} is not inside a study folder. Change to one, or make one with `pm25 init DIR`.")


def validate[Block: BaseModel](kind: type[Block], values: Any, origin: str) -> Block:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key = ".".join(map(str, fault["loc"])) or "top level"
            cause = "unknown key" if fault["type"] == "extra_forbidden" else fault["msg"]
            faults.append(f"{origin}: `{key}`: {cause}")
        raise InputError("\n".join(faults)) from None


def load[Block: BaseModel](kind: type[Block], name: str) -> Block:
    """Read `params/<name>.yaml` as a `kind`."""
    origin = f"params/{name}.yaml"
    try:
        values = yaml.safe_load((study_root() / origin).read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"{origin} cannot be read: {error}") from None
    return validate(kind, values or {}, origin)
