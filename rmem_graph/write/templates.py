"""What new files start with. Only headings, comments and placeholders, none of which is indexed."""

_OVERVIEW = (
    "Research Questions",
    "Hypotheses",
    "Datasets",
    "Methodology",
    "Key Variables",
    "Code Structure",
    "Project Status",
)
_CONTRACT = (
    "Selected Idea",
    "Core Claims",
    "Method Summary",
    "Experiment Design",
    "Baselines",
    "Current Results",
    "Key Decisions",
    "Status",
)


def _outline(title: str, sections: tuple[str, ...]) -> str:
    return "\n\n".join([f"# {title}", *(f"## {name}" for name in sections)]) + "\n"


MEMORY = {
    "project-overview.md": _outline("Project Overview", _OVERVIEW),
    "devlog.md": "# Development Log\n\n",
    "decisions.md": "# Key Decisions\n\n",
    "todos.md": "# TODO Items and Open Questions\n\n",
    "checkpoints.md": "# Checkpoints\n\n",
}
STAGE = {
    "findings.md": "# Findings\n\n",
    "MANIFEST.md": "# Output Manifest\n\n<!-- `rmem log output FILE` adds a row here. -->\n",
    "idea-stage/docs/research_contract.md": _outline("Research Contract", _CONTRACT),
}
AGENT_FILE = "<!-- `rmem log stage STAGE` keeps a Pipeline Status section in this file. -->\n"
WIKI = {
    "log.md": "# Research Wiki Log\n\n_Append-only timeline._\n",
    "gap_map.md": "# Gap Map\n\n_Field gaps with stable IDs._\n",
    "graph/edges.jsonl": "",
}
HEADERS = MEMORY | STAGE
