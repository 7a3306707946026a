"""Brings a study folder to the installed version.

All changes are worked out before any is made, each file is replaced in one step, and the record comes last.
So an interrupted upgrade is finished by running it again.
"""

import io
import json
import pkgutil
import re
import subprocess
import tempfile
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from pm25.core.errors import InputError
from pm25.core.storage import write_whole
from pm25.study import migration, project, record
from pm25.study.migration import PIPELINE
from pm25.study.record import Record

ASIDE = "before-upgrade"
NOTEBOOK = re.compile(r"notebooks/\d\d_(\w+)\.py")


@dataclass
class Plan:
    contents: dict[str, bytes | None] = field(default_factory=dict)  # None deletes the file
    set_aside: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def upgrade(root: Path) -> list[str]:
    """Upgrade the folder, and return what its user should know. In a clone of the repository, only params change."""
    recorded = record.read(root)
    record.refuse_newer(recorded)
    if not (root / PIPELINE).is_file():
        raise InputError(f"{PIPELINE} is missing, so nothing was upgraded. Restore it.")
    pipeline = migration.parse(PIPELINE, (root / PIPELINE).read_bytes())
    old_params = "one_step" not in pipeline and pipeline.get("package") != record.RECORD
    clone = not recorded and (pipeline.get("package") == record.SOURCES or (root / record.SOURCES).is_dir())
    old = _record_of_0_1(root) if old_params or not recorded else recorded
    if recorded:  # params of 0.1 may have been copied into a newer folder
        old.checksums = old.checksums | recorded.checksums
    delivered = _clone_params(root, old.presets) if clone else project.delivery(old.presets)
    new = project.record_of(delivered, old.presets)
    if not old_params and (clone or (recorded == new and pipeline.get("package") == record.RECORD)):
        return [f"This study is up to date with pm25 {new.version}."]

    plan = Plan()
    for name in sorted({*project.parts_in(root), *delivered}):
        if name.startswith("params/") or not clone:
            _plan_file(plan, root, name, old, delivered)
    if old_params and not clone:
        _plan_leftovers(plan, root)
    for model in sorted(root.glob("results/*/models/*.npz")):
        plan.set_aside.append(model.relative_to(root).as_posix())
        plan.notes.append(f"Set aside a copy of {plan.set_aside[-1]}, which serves until `dvc repro` replaces it.")
    if PIPELINE in plan.contents:  # it tells old params from new, so it follows the others
        plan.contents[PIPELINE] = plan.contents.pop(PIPELINE)
    if not clone:
        plan.contents[record.RECORD] = new.model_dump_json(indent=1).encode()

    aside = f"{ASIDE}/{old.version}"
    try:
        _apply(plan, root, root / aside)
    except OSError as error:
        raise InputError(f"The upgrade stopped: {error}. Put that right, and run `pm25 upgrade` again.") from None
    return [*plan.notes, f"Upgraded to pm25 {new.version}. Your earlier params and all that was set aside: {aside}/"]


def _record_of_0_1(root: Path) -> Record:
    """0.1 wrote no record. Of the sets of params that it could deliver, take the one most like the folder's."""
    shipped = json.loads((Path(__file__).parent / "delivered-0.1.1.json").read_bytes())

    def values(texts: dict[str, str]) -> set[tuple[str, str, str]]:
        blocks = {name: migration.parse(name, text) for name, text in texts.items()}
        return {(name, key, str(value)) for name in blocks for key, value in migration.settings(blocks[name])}

    present = [name for name in shipped["params"] if (root / name).is_file()]
    mine = values({name: (root / name).read_text("utf-8", "replace") for name in present})
    records = [
        Record.model_validate(shipped | {"presets": presets.split(), "params": shipped["params"] | changed})
        for presets, changed in shipped["params_by_presets"].items()
    ]
    return min(records, key=lambda candidate: len(values(candidate.params) ^ mine))


def _clone_params(root: Path, presets: list[str]) -> dict[str, bytes]:
    """Where the clone is itself the installed package, the new params were overwritten, and git has them."""
    template = project.TEMPLATE
    with tempfile.TemporaryDirectory() as temporary:
        if root.resolve() == template:
            template = Path(temporary)
            archive = subprocess.run(
                ["git", "archive", "--format=zip", "HEAD", "params"], cwd=root, capture_output=True
            )
            if archive.returncode == 0:
                zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(template)
            if archive.returncode or b"one_step" not in (template / PIPELINE).read_bytes():
                raise InputError("This version's params are not in the last commit. Upgrade before you commit yours.")
        delivered = project.delivery(presets, record.SOURCES, template)
    return {name: content for name, content in delivered.items() if name.startswith("params/")}


def _plan_file(plan: Plan, root: Path, name: str, old: Record, delivered: dict[str, bytes]) -> None:
    new = delivered.get(name)
    if not (root / name).exists():
        plan.contents[name] = new
        return
    if new is None and name not in old.checksums | old.params and not _shares_a_name(name, delivered):
        if name.endswith(".py") and (gone := _lost_imports(root / name)):
            plan.notes.append(f"Kept your {name}, but it imports what no longer exists: {', '.join(gone)}.")
        return

    mine = (root / name).read_bytes()
    if project.is_params(name) and new is not None:
        new, notes = migration.carry_over(name, old.params.get(name, ""), mine, new)
        plan.notes += notes
        if new != mine:
            plan.set_aside.append(name)
    elif new is not None and project.checksum(new) == old.checksums.get(name):
        return  # nothing is new in it, so it stays as the user has it
    elif mine != new and _is_edited(name, mine, old):
        if new is not None and name in (".gitignore", ".dvcignore"):  # what the user has hidden stays hidden
            added = [line for line in new.splitlines() if line not in mine.splitlines()]
            new = b"\n".join([*mine.splitlines(), *added, b""])
        else:
            plan.set_aside.append(name)
            plan.notes.append(f"Set aside your edited {name}.")
    if new != mine:
        plan.contents[name] = new


def _plan_leftovers(plan: Plan, root: Path) -> None:
    """dvc.lock of 0.1 holds the environment's path, and the report would link a page that no stage renews."""
    studies = migration.parse(PIPELINE, plan.contents[PIPELINE] or b"").get("studies") or {}
    pages = root.glob("results/pages/*-ts_lstm_results.md")
    stale = [page for page in pages if page.name.partition("-")[0] not in (studies.get("ts_lstm") or [])]
    for path in [*root.glob("dvc.lock"), *stale]:
        name = path.relative_to(root).as_posix()
        plan.set_aside.append(name)
        plan.contents[name] = None
        plan.notes.append(f"Set aside {name}, which belongs to the old pipeline.")


def _is_edited(name: str, mine: bytes, old: Record) -> bool:
    delivered = project.checksum(old.params[name].encode()) if name in old.params else old.checksums.get(name)
    return project.checksum(mine) != delivered


def _shares_a_name(name: str, delivered: dict[str, bytes]) -> bool:
    """Whether the runner would take this file for one of the new notebooks."""
    mine = NOTEBOOK.fullmatch(name)
    return mine is not None and any(other[1] == mine[1] for other in map(NOTEBOOK.fullmatch, delivered) if other)


def _lost_imports(notebook: Path) -> list[str]:
    source = notebook.read_text("utf-8", "replace")
    imported = re.findall(r"(?m)^import (pm25[\w.]*)", source)
    for module, names in re.findall(r"(?m)^from (pm25[\w.]*) import (\([^)]*|.*)", source):
        imported += [f"{module}.{name}" for name in re.findall(r"(\w+)(?: as \w+)?", re.sub("#.*", "", names))]
    lost = []
    for name in imported:
        try:
            pkgutil.resolve_name(name)
        except ImportError, AttributeError, ValueError:
            lost.append(name)
    return lost


def _apply(plan: Plan, root: Path, aside: Path) -> None:
    write_whole({aside.parent / ".dvcignore": b"*\n"})  # or DVC would take an old dvc.yaml for a second pipeline
    write_whole({aside.parent / ".gitignore": b"results/\ndvc.lock*\n"})
    for name in plan.set_aside:
        _keep(aside / name, (root / name).read_bytes())
    if plan.notes:
        _keep(aside / "notes.txt", "\n".join([*plan.notes, ""]).encode())
    for name, content in plan.contents.items():
        if content is None:
            (root / name).unlink()
        else:
            write_whole({root / name: content})


def _keep(path: Path, content: bytes) -> None:
    """Write without replacing what an earlier upgrade set aside."""
    target = path
    number = 1
    while target.exists() and target.read_bytes() != content:
        number += 1
        target = path.with_stem(f"{path.stem}-{number}")
    write_whole({target: content})
