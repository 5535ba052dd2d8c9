"""The explorer as one file to send to someone."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from rmem_graph.explore.saving import save
from rmem_graph.web.data import PageData
from rmem_graph.web.page import document
from rmem_graph.workspace import Workspace


@dataclass(frozen=True, slots=True, kw_only=True)
class Exported:
    path: str
    records: int
    bytes: int
    traces_left_out: int
    notices: list[str]


def export_page(workspace: Workspace, path: Path, *, traces: bool = False) -> Exported:
    snapshot = workspace.snapshot()
    data = PageData(workspace, snapshot, traces=traces)
    embedded = {
        "graph": data.graph,
        "records": [[node, data.record(node)] for node in data.records],
        "pack": data.pack(),
        "date": date.today().isoformat(),
    }
    save(workspace, path, document(embedded).html)
    return Exported(
        path=str(path),
        records=len(data.records),
        bytes=path.stat().st_size,
        traces_left_out=len(snapshot.current) - len(data.records),
        notices=workspace.notices(snapshot),
    )
