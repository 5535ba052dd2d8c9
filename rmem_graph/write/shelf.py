"""One wiki folder during an edit. Finishing brings its log, index, Connections and pack up to date."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from indexers.model import Record
from rmem_graph.errors import RmemError, UsageError
from rmem_graph.files import inside
from rmem_graph.graph.names import wiki_of
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.pack import file as pack_file
from rmem_graph.pack.budget import Budget
from rmem_graph.pack.making import make_pack
from rmem_graph.reports.ages import now
from rmem_graph.reports.evidence import PAGE_KINDS, is_page
from rmem_graph.results import Pack
from rmem_graph.workspace import Workspace
from rmem_graph.write import generated, templates
from rmem_graph.write.edit import Change, Edit
from rmem_graph.write.text import with_gap

USUAL = "research-wiki"


def pages_in(snapshot: Snapshot, folder: str) -> list[Record]:
    return [record for record in snapshot.current if is_page(record) and wiki_of(record.path) == folder]


def wiki_folder(workspace: Workspace, given: str | None, *, may_be_new: bool = False) -> str:
    """The named folder; else the usual one, or the project's only wiki. The project's root is the empty string."""
    root = workspace.root
    if not given and not (root / USUAL).exists():
        marks = ("graph/edges.jsonl", "gap_map.md")
        found = sorted({wiki_of(path) for path in workspace.snapshot().files if path.endswith(marks)} - {""})
        found = [folder for folder in found if "wiki" in folder.casefold() or (root / folder / marks[0]).exists()]
        if len(found) > 1:
            raise UsageError(f"The project has several wikis: {', '.join(found)}. Name one.")
        given = found[0] if found else None
    path = inside(root, given or USUAL)
    if any(part.startswith(".") and part != ".aris" for part in path.relative_to(root).parts):
        raise UsageError(f"{given} is a hidden folder, which rmem does not read. Name another.")
    if not path.is_dir() and (path.exists() or (given and not may_be_new)):
        raise RmemError(f"{path} is not a folder. `rmem wiki init` creates a wiki.")
    return "/".join(path.relative_to(root).parts)


def write_pack(workspace: Workspace, folder: str, chars: int | None = None) -> Pack:
    kept = pack_file.kept_budget(workspace)
    budget = kept if kept and not chars else Budget(chars or workspace.config.budget, None)
    out: Path | None = None if folder == USUAL else workspace.root / folder / pack_file.NAME
    return make_pack(workspace, budget, write=True, out=out)


class Shelf:
    """`touched` holds the ids whose Connections may have changed."""

    def __init__(self, edit: Edit, folder: str | None, *, may_be_new: bool = False) -> None:
        self.edit = edit
        self.folder = wiki_folder(edit.workspace, folder, may_be_new=may_be_new)
        self.touched: set[str] = set()
        self._is_new = False
        if not (edit.files.root / self.folder).exists():
            self.create()

    def path(self, name: str) -> str:
        return PurePosixPath(self.folder, name).as_posix()

    def create(self) -> "Shelf":
        self._is_new = True
        for name, text in templates.WIKI.items():
            if not self.edit.files.exists(self.path(name)):
                self.edit.files.write(self.path(name), text)
        return self

    def log(self, message: str) -> None:
        path = self.path("log.md")
        text = self.edit.files.read(path) or templates.WIKI["log.md"]
        in_list = text.rstrip("\n").rpartition("\n")[2].startswith(("- ", "_Append-only"))
        self.edit.files.write(path, text if in_list else with_gap(text))
        self.edit.files.append(path, f"- `{now()}` {' '.join(message.splitlines())}\n")

    def regenerate(self, ids: Iterable[str] | None) -> bool:
        """The Connections of these pages, or of all, and the index. False when the index is hand-written."""
        snapshot = self.edit.preview()
        pages = pages_in(snapshot, self.folder)
        for page in pages if ids is None else filter(None, map(snapshot.records.get, ids)):
            if is_page(page):
                self._rewrite(page.path, generated.with_connections(self.edit.files.read(page.path), page, snapshot))
        index = generated.index(self.edit.files.read(self.path("index.md")), pages, snapshot)
        self._rewrite(self.path("index.md"), index)
        return index is not None

    def _rewrite(self, path: str, text: str | None) -> None:
        """What can be generated again never holds up what was asked for."""
        try:
            if text is not None:
                self.edit.files.write(path, text)
        except RmemError:
            self.edit.notices.append(f"The generated part of {path} was not updated. Save the file as UTF-8.")

    def finish(self, *, opt_in: bool = False) -> Change:
        folders = [inside(self.edit.files.root, self.path(f"{kind}s")) for kind in PAGE_KINDS if self._is_new]
        if self.edit.files.changed or self._is_new:
            self.regenerate(self.touched)
        change = self.edit.finish(opt_in=opt_in or self.folder == USUAL)
        for folder in folders:
            folder.mkdir(exist_ok=True)
        if change.files and self.folder != USUAL:
            with suppress(RmemError):  # a hand-written pack stays
                write_pack(self.edit.workspace, self.folder)
        return change
