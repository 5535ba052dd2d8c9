import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner
from skills_ref import read_properties

from rmem_graph import __version__
from rmem_graph.agents.targets import TARGETS, shipped_skills
from rmem_graph.cli.app import rmem as command_line

TOP = Path(__file__).parent.parent.parent
SKILLS = sorted(path.name for path in (TOP / "skills").iterdir() if path.is_dir())
# These two drive a reviewer, so their commands are run with one in tests/learn.
NEED_A_REVIEWER = ("rmem-review-loop", "rmem-meta-optimize")
PLACEHOLDERS = {
    "id": "claim:C4",
    "claim": "claim:C5",
    "idea": "idea:active-labelling",
    "gap": "gap:G2",
    "paper": "paper:montane2025_choosing_clips_label",
    "experiment": "exp:first-batch",
    "name": "first-batch",
    "year": "2025",
    "file": "library.bib",
    "arxiv id": "2501.00001",
}
QUOTED = re.compile(r"^ *(rmem [^\n]*?)(?: <<'JSON'\n(.*?)\n *JSON)?$|`(rmem [^`]+)`", re.MULTILINE | re.DOTALL)


def commands_of(skill):
    """Each quoted command as its words and its stdin, with the placeholders filled in."""
    body = (TOP / "skills" / skill / "SKILL.md").read_text(encoding="utf-8").split("---\n", 2)[2]
    body = re.sub(r"<([a-z][a-z, ]*)>", lambda match: PLACEHOLDERS.get(match[1], f"Some {match[1]} on wind"), body)
    return [(shlex.split(line or inline), stdin) for line, stdin, inline in QUOTED.findall(body)]


def approved(skill):
    tools = read_properties(TOP / "skills" / skill).allowed_tools
    return [rule.rstrip("*: ").split() for rule in re.findall(r"Bash\((.*?)\)", tools)]


def test_the_agent_skills_validator_passes_every_skill(rmem):
    validator = Path(rmem.executable).with_name("agentskills")
    for skill in SKILLS:
        done = subprocess.run([validator, "validate", TOP / "skills" / skill], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    assert {name.split("/")[0] for name in shipped_skills()} == set(SKILLS)


@pytest.mark.parametrize("skill", SKILLS)
def test_no_skill_pre_approves_a_patch_or_inlines_its_arguments(skill):
    assert not [rule for rule in approved(skill) if rule in (["rmem"], ["rmem", "meta"], ["rmem", "meta", "apply"])]
    assert not re.search(r"!`[^`]*\$(?:ARGUMENTS|\d)", (TOP / "skills" / skill / "SKILL.md").read_text("utf-8"))


@pytest.mark.parametrize("skill", [skill for skill in SKILLS if skill not in NEED_A_REVIEWER])
def test_every_quoted_command_runs_and_exactly_those_are_pre_approved(example, write, monkeypatch, skill):
    known = '---\ntype: paper\ntitle: Known\nexternal_ids:\n  arxiv: "2501.00001"\n---\n'  # so arXiv is not asked
    write(
        {"library.bib": "@article{a, title={Wind}, author={A. Ridge}, year={2025}}", "research-wiki/papers/a.md": known}
    )
    monkeypatch.chdir(example)
    monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: pytest.fail("a skill's command went online"))
    commands, rules = commands_of(skill), approved(skill)
    for words, stdin in commands:
        result = CliRunner().invoke(command_line, words[1:], input=stdin, catch_exceptions=False)
        assert result.output and result.exit_code in ((0, 1) if words[1] == "lint" else (0,)), (words, result.output)
        assert any(words[: len(rule)] == rule for rule in rules), words
    assert all(any(words[: len(rule)] == rule for words, _ in commands) for rule in rules)
    assert {"pack", "resume"} & {words[1] for words, _ in commands}


def test_an_idea_killed_as_the_ideate_skill_says_is_a_dead_end(example, rmem, memory):
    rmem(*next(words for words, _ in commands_of("rmem-ideate") if "stage=killed" in words)[1:])
    (idea,) = [idea for idea in memory.list(kind="idea").records if "killed title" in idea.title]
    assert (idea.standing, idea.reason) == ("failed", "Some reason on wind")


def test_the_plugin_gives_what_install_gives():
    plugin, market, hooks = (
        json.loads((TOP / path).read_text())
        for path in (".claude-plugin/plugin.json", ".claude-plugin/marketplace.json", "hooks/hooks.json")
    )
    handlers, servers = TARGETS["claude"].entries(["rmem"]).values()
    assert hooks["hooks"] == {
        event: [{"hooks": [handler | {"command": "rmem hook --plugin"}]}] for event, handler in handlers.items()
    }
    assert (plugin["version"], plugin["mcpServers"]) == (__version__, servers)
    assert [(entry["name"], entry["source"]) for entry in market["plugins"]] == [(plugin["name"], "./")]
