"""Which sections a pack has, in what order, and with what share of the budget."""

from collections.abc import Callable, Mapping

from rmem_graph.errors import UsageError, did_you_mean
from rmem_graph.graph.snapshot import Snapshot
from rmem_graph.pack import resume, sections
from rmem_graph.pack.budget import Section

SECTIONS: dict[str, Callable[[Snapshot], Section]] = {
    build.__name__: build
    for build in (
        *(sections.direction, sections.dead_ends, sections.claims, sections.ideas, sections.decisions, sections.gaps),
        *(sections.papers, sections.clusters, sections.chains, sections.questions, sections.findings),
        *(
            sections.experiments,
            sections.failed_runs,
            sections.reviews,
            sections.traces,
            sections.sessions,
            sections.notes,
        ),
    )
} | resume.SECTIONS

# The default pack is often committed, so it has no traces and no sessions.
_PROFILES: dict[str, dict[str, float]] = {
    "default": {
        "direction": 8,
        "dead_ends": 27,
        "failed_runs": 7,
        "claims": 14,
        "decisions": 8,
        "ideas": 6,
        "gaps": 8,
        "papers": 14,
        "clusters": 4,
        "chains": 6,
        "findings": 4,
        "questions": 4,
        "notes": 0.1,
    },
    "ideation": {
        "direction": 6,
        "dead_ends": 32,
        "failed_runs": 5,
        "ideas": 10,
        "gaps": 14,
        "papers": 18,
        "clusters": 5,
        "chains": 10,
        "questions": 5,
    },
    "experiment": {
        "direction": 10,
        "dead_ends": 20,
        "claims": 15,
        "decisions": 15,
        "experiments": 25,
        "findings": 10,
        "questions": 5,
    },
    "writing": {
        "direction": 8,
        "claims": 30,
        "findings": 12,
        "experiments": 12,
        "papers": 20,
        "decisions": 6,
        "dead_ends": 12,
    },
    "review": {"direction": 8, "claims": 30, "reviews": 20, "experiments": 15, "dead_ends": 17, "questions": 10},
    "resume": resume.SHARES,
    "meta": {"sessions": 35, "reviews": 30, "traces": 25, "direction": 10},
    "dead-ends": {"dead_ends": 4, "failed_runs": 1},
}


def shares_of(profile: str, own: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
    """A profile in `rmem.toml` replaces a built-in one of the same name."""
    known = {**_PROFILES, **own}
    if profile not in known:
        raise UsageError(f"Unknown profile {profile!r}.{did_you_mean(profile, list(known))} Use {', '.join(known)}.")
    for name in known[profile]:
        if name not in SECTIONS:
            remedy = did_you_mean(name, list(SECTIONS)) or f" Use {', '.join(SECTIONS)}."
            raise UsageError(f"rmem.toml: profile {profile!r} names the unknown section {name!r}.{remedy}")
    private = {"traces", "sessions"} if profile == "default" else set()
    return {name: share for name, share in known[profile].items() if share > 0 and name not in private}
