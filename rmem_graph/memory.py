"""`Memory`: every operation, defined once. The CLI, MCP and HTTP add only parsing and rendering."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from indexers.model import Kind
from rmem_graph.embed.model import Embedder
from rmem_graph.errors import check_counts
from rmem_graph.graph import refs
from rmem_graph.graph.filters import Filters, Many, choices
from rmem_graph.graph.standing import State
from rmem_graph.places import default_root
from rmem_graph.results import Answer, IndexReport, Listing, Pack, Page, Tried
from rmem_graph.retrieve.rules import Rules
from rmem_graph.workspace import Workspace

if TYPE_CHECKING:
    from rmem_graph.doctor import Diagnosis
    from rmem_graph.explore.graph import Graph
    from rmem_graph.learn.meta import Meta
    from rmem_graph.learn.referee import Referee
    from rmem_graph.learn.traces import Traces
    from rmem_graph.projects import Projects
    from rmem_graph.reports.api import Reports
    from rmem_graph.retrieve.pool import Pool
    from rmem_graph.retrieve.searcher import Searcher
    from rmem_graph.write.log import Log
    from rmem_graph.write.todos import Todos
    from rmem_graph.write.wiki import Wiki


class Memory:
    """The memory of the project in `root`; by default, the nearest project above the working directory.

    Each call sees the files as they are at that moment. `embedder` replaces the configured model.
    """

    def __init__(self, root: str | os.PathLike[str] | None = None, *, embedder: Embedder | None = None) -> None:
        self._workspace = Workspace(Path(default_root(os.getcwd()) if root is None else root), embedder)
        self._pool: Pool | None = None
        self._rules = Rules()

    @property
    def root(self) -> Path:
        return self._workspace.root

    def ask(
        self,
        question: str,
        *,
        limit: int | None = None,
        budget: int | None = None,
        mode: str = "hybrid",
        kind: Many = None,
        standing: Many = None,
        phase: Many = None,
        tag: Many = None,
        path: Many = None,
        since: str | None = None,
        until: str | None = None,
        all_versions: bool = False,
        all_projects: bool = False,
        explain: bool = False,
        rerank: bool = False,
    ) -> Answer:
        """The passages that answer a question. With a `budget` of characters, the best sentences that fit."""
        from rmem_graph.retrieve.answer import Request, answer
        from rmem_graph.retrieve.searcher import checked_question

        check_counts(limit=limit, budget=budget)
        question = checked_question(question)
        sessions = Kind.SESSION in choices(kind, Kind, "kind")
        choices(standing, State, "standing")  # a typo is reported before anything is indexed
        searcher = self._searcher(mode, sessions=sessions, all_versions=all_versions, all_projects=all_projects)
        filters = Filters.of(
            searcher.view.snapshot,
            kind=kind,
            standing=standing,
            phase=phase,
            tag=tag,
            path=path,
            since=since,
            until=until,
        )
        return answer(
            replace(searcher, rules=self._rules),
            Request(question, filters, limit, budget, all_versions, explain, rerank),
        )

    def _searcher(
        self, mode: str, *, all_projects: bool, sessions: bool = False, all_versions: bool = False
    ) -> "Searcher":
        from rmem_graph.retrieve.pool import Pool
        from rmem_graph.retrieve.searcher import open_searcher

        if all_projects:
            self._pool = self._pool or Pool(self._workspace)
            return self._pool.searcher(mode, sessions=sessions, all_versions=all_versions)
        return open_searcher(
            self._workspace, self._workspace.snapshot(sessions=sessions), mode, all_versions=all_versions
        )

    def tried(self, proposal: str, *, limit: int = 5, all_projects: bool = False) -> Tried:
        """Whether a proposal was tried, rejected or scooped before, and what came of it."""
        from rmem_graph.retrieve.searcher import checked_question
        from rmem_graph.retrieve.tried import tried

        check_counts(limit=limit)
        proposal = checked_question(proposal)
        return tried(self._searcher("hybrid", all_projects=all_projects), proposal, limit)

    def pack(
        self,
        topic: str | None = None,
        *,
        budget: int | None = None,
        max_tokens: int | None = None,
        profile: str | None = None,
        write: bool = False,
        out: str | os.PathLike[str] | None = None,
        force: bool = False,
    ) -> Pack:
        """A cited digest within a budget of characters.

        `write` saves the default pack where skills load it, and keeps it current from then on. `out` saves any pack
        to a path from the project's root.
        """
        from rmem_graph.pack.budget import Budget
        from rmem_graph.pack.making import make_pack

        check_counts(budget=budget, max_tokens=max_tokens)
        limits = Budget(budget or self._workspace.config.budget, max_tokens)
        return make_pack(
            self._workspace, limits, topic, profile, write=write, out=self.root / out if out else None, force=force
        )

    def resume(self, *, budget: int | None = None, max_tokens: int | None = None) -> Pack:
        """The brief for someone coming back to the project."""
        return self.pack(budget=budget, max_tokens=max_tokens, profile="resume")

    def index(
        self,
        *,
        rebuild: bool = False,
        vectors: bool = True,
        all_versions: bool = False,
        progress: Callable[[str], None] | None = None,
    ) -> IndexReport:
        """Bring the index up to date. Unlike every other call, this waits for all the vectors."""
        from rmem_graph.indexing import build_index

        return build_index(
            self._workspace, progress or (lambda _: None), rebuild=rebuild, vectors=vectors, all_versions=all_versions
        )

    def show(self, name: str) -> Page:
        """One record, by id, alias or a few words of its title."""
        snapshot = self._workspace.snapshot(sessions=name.startswith("session:"))
        return refs.page(snapshot, snapshot.find(name))

    def list(
        self,
        *,
        kind: Many = None,
        standing: Many = None,
        phase: Many = None,
        tag: Many = None,
        path: Many = None,
        since: str | None = None,
        until: str | None = None,
        where: Mapping[str, str] | None = None,
    ) -> Listing:
        """Every record that passes the filters, in file order. `where` matches frontmatter fields."""
        snapshot = self._workspace.snapshot(sessions=not kind or Kind.SESSION in choices(kind, Kind, "kind"))
        filters = Filters.of(
            snapshot,
            kind=kind,
            standing=standing,
            phase=phase,
            tag=tag,
            path=path,
            since=since,
            until=until,
            where=where,
        )
        found = [
            refs.ref(snapshot, name) for name, record in snapshot.records.items() if filters.admits(record, snapshot)
        ]
        return Listing(records=found, notices=self._workspace.notices(snapshot))

    def doctor(self) -> "Diagnosis":
        """The state of sources, model and index, with a remedy for each fault."""
        from rmem_graph.doctor import diagnose

        return diagnose(self._workspace)

    @property
    def graph(self) -> "Graph":
        from rmem_graph.explore.graph import Graph

        return Graph(self._workspace)

    @property
    def report(self) -> "Reports":
        from rmem_graph.reports.api import Reports

        return Reports(self._workspace)

    @property
    def log(self) -> "Log":
        from rmem_graph.write.log import Log

        return Log(self._workspace)

    @property
    def todo(self) -> "Todos":
        from rmem_graph.write.todos import Todos

        return Todos(self._workspace)

    @property
    def wiki(self) -> "Wiki":
        from rmem_graph.write.wiki import Wiki

        return Wiki(self._workspace)

    @property
    def trace(self) -> "Traces":
        from rmem_graph.learn.traces import Traces

        return Traces(self._workspace)

    @property
    def referee(self) -> "Referee":
        from rmem_graph.learn.referee import Referee

        return Referee(self._workspace)

    @property
    def meta(self) -> "Meta":
        from rmem_graph.learn.meta import Meta

        return Meta(self._workspace)

    @property
    def projects(self) -> "Projects":
        from rmem_graph.projects import Projects

        return Projects(self.root)
