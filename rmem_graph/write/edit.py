"""One recording command: a transaction that knows the project, and what it reports."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath

from indexers.limits import MAX_FILE_BYTES
from indexers.model import Kind, Parsed, Record
from indexers.table import index_file, indexer_for
from rmem_graph.errors import RmemError, describe
from rmem_graph.graph import refs
from rmem_graph.graph.snapshot import Snapshot, resolve
from rmem_graph.pack import file as pack_file
from rmem_graph.pack.budget import Budget
from rmem_graph.pack.making import make_pack, refresh_pack
from rmem_graph.results import Ref, Relation
from rmem_graph.transactions.transaction import Transaction, transaction
from rmem_graph.workspace import Workspace


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """What a command wrote. `records` are the ones that it added or changed, as they now read back."""

    ids: list[str]
    records: list[Ref]
    edges: list[Relation]
    files: list[str]
    notices: list[str]


class Edit:
    def __init__(self, workspace: Workspace, files: Transaction) -> None:
        self.workspace = workspace
        self.config = workspace.config
        self.files = files
        self.notices = files.notices
        self.records: list[Record] = []
        self.edges: list[Relation] = []
        self._parsed: dict[str, tuple[bytes, Parsed]] = {}

    def in_memory(self, *names: str) -> str:
        """The path of a file in the memory folder: the first of these names that exists, else the first."""
        paths = [PurePosixPath(self.config.memory_directory, name).as_posix() for name in names]
        return next(filter(self.files.exists, paths), paths[0])

    def parsed(self, path: str) -> Parsed:
        """A file as the indexers will read it once this edit is committed."""
        data = self.files.read_bytes(path) or b""
        if path not in self._parsed or self._parsed[path][0] != data:
            self._parsed[path] = data, index_file(path, data, self.config.dialect)
        return self._parsed[path][1]

    def records_in(self, path: str, kind: Kind) -> list[Record]:
        return [record for record in self.parsed(path).records if record.kind is kind]

    def add_records(self, path: str, kind: Kind, text: str, at: int, count: int) -> None:
        """Write a file's new text, which must read back as its old records and `count` more from line index `at`."""
        before = len(self.records_in(path, kind))
        self.files.write(path, text)
        after = self.records_in(path, kind)
        added = [record for record in after if record.start_line > at][:count]
        if len(after) != before + count or len(added) != count:
            raise RmemError(
                f"The new text would not read back from {path}, so nothing was written."
                " Look there for a comment, a code fence or a quote that is never closed."
            )
        if len(self.files.read_bytes(path) or b"") > MAX_FILE_BYTES:
            self.notices.append(f"{path} is too large to be indexed. Move its older entries to a folder of their own.")
        self.records += added

    def preview(self) -> Snapshot:
        """The memory as it will be once this edit is committed."""
        before = self.workspace.snapshot()
        pending = {path: self.parsed(path) for path in self.files.changed if indexer_for(path)}
        return resolve(self.workspace.catalog.files | pending, (), before) if pending else before

    def finish(self, *, opt_in: bool = False) -> Change:
        """Commit, and refresh the pack while the lock still keeps an older one from landing on top."""
        files = self.files.commit()
        try:
            if opt_in and not pack_file.kept_budget(self.workspace):
                self.notices += _first_pack(self.workspace)
            elif files:
                refresh_pack(self.workspace)
        except (OSError, RmemError) as error:
            self.notices.append(f"The change is saved, but the pack was not refreshed: {describe(error)}")
        snapshot = self.workspace.snapshot()
        found = [_ref(snapshot, record) for record in self.records]
        records = list({record.id: record for record in found}.values())
        ids = [record.id for record in records]
        return Change(ids=ids, records=records, edges=self.edges, files=files, notices=self.notices)


def _first_pack(workspace: Workspace) -> list[str]:
    empty = workspace.notices(workspace.snapshot())
    pack = make_pack(workspace, Budget(workspace.config.budget, None), write=True)
    return [notice for notice in pack.notices if notice not in empty]


def _ref(snapshot: Snapshot, record: Record) -> Ref:
    known = snapshot.records.get(f"{record.id}@{record.path}") or snapshot.records.get(record.id)
    return Ref(**refs.ref_fields(snapshot, known if known and known.path == record.path else record))


@contextmanager
def editing(workspace: Workspace) -> Iterator[Edit]:
    """research-memory's `encoding` holds for its own folder; the ARIS tools read only UTF-8."""
    config = workspace.config
    if config.problems:
        problem = config.problems[0]
        raise RmemError(f"{problem.path} says where and how to write, but is {problem.message}.")
    workspace.snapshot()  # the slow first reading of a project need not hold up other writers
    folder = PurePosixPath(config.memory_directory)

    def encoding(path: str) -> str | None:
        return config.dialect.encoding if PurePosixPath(path).parent == folder else None

    with transaction(workspace.root, encoding) as files:
        yield Edit(workspace, files)
