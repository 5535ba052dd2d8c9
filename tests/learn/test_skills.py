import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from skills_ref import read_properties, validate

from rmem_graph.cli.app import rmem as command_line
from rmem_graph.learn.skills import find_skill

SKILLS = Path(__file__).parent.parent.parent / "skills"
READ_ONLY_OR_PROPOSING = ("pack --for", "referee status", "trace show", "meta analyze", "meta report", "meta propose")


def run_quoted(name, values):
    """Run each command that a skill quotes, in order, and return what each printed."""
    body = (SKILLS / name / "SKILL.md").read_text("utf-8").split("---\n", 2)[2]
    printed = []
    for line, inline in re.findall(r"(?m)^ *(rmem .*)$|`(rmem [^`]+)`", body):
        words = shlex.split((line or inline).replace("<", "{").replace(">", "}").format_map(values))
        result = CliRunner().invoke(command_line, words[1:], catch_exceptions=False)
        assert result.exit_code == 0 and result.output, (words, result.output)
        for found in re.finditer(r"## Proposal (?P<id>\w+)|strong: (?P<signal>correction\S+)", result.output):
            values[found.lastgroup] = found[found.lastgroup]
        printed.append(result.output)
    return printed


@pytest.mark.parametrize("name", ["rmem-review-loop", "rmem-meta-optimize"])
def test_a_skill_is_valid_and_pre_approves_nothing_that_patches_or_runs_a_reviewer(name):
    assert validate(SKILLS / name) == []
    rules = re.findall(r"Bash\(rmem (.*?)\)", tools := read_properties(SKILLS / name).allowed_tools)
    assert len(rules) == tools.count("Bash")
    assert all(rule.startswith((*READ_ONLY_OR_PROPOSING, "meta show")) for rule in rules)


def test_every_command_of_the_review_loop_runs(example, reviewer, write, monkeypatch):
    monkeypatch.chdir(example)
    write({"reply.txt": "Score: 4/10", "rebuttal.txt": "See findings.md."})
    reviewer.will("Score: 3/10", "Score: 5/10", "Score: 7/10")
    values = {"files": "findings.md memory", "difficulty": "hard", "rounds": "4", "score": "6", "what changed": "Seeds"}
    printed = run_quoted("rmem-review-loop", values | {"reply": "reply.txt", "rebuttal": "rebuttal.txt"})
    assert "Round 3 of 4 (hard): 7/10" in printed[-1] and "Passed" in printed[-1]


def test_every_command_of_meta_optimize_runs(root, skill, log_runs, reviewer, write, monkeypatch):
    monkeypatch.chdir(root)
    log_runs(6, args="x — max rounds: 6", says="no, report recall per site")
    write({"reply.txt": "Score: 8/10", "copy.txt": skill.read_bytes() + b"Report each site.\n"})
    reviewer.will("Score: 9/10")
    printed = run_quoted("rmem-meta-optimize", {"copy": "copy.txt", "why": "Asked for", "reply": "reply.txt"})
    assert "Patched" in printed[-2] and "Restored" in printed[-1]


def test_the_review_loop_declares_defaults_that_can_be_optimized():
    defaults = find_skill(SKILLS.parent.resolve(), "rmem-review-loop").defaults()
    assert {it.name: it.value for it in defaults} == {"DIFFICULTY": "medium", "MAX_ROUNDS": "4", "THRESHOLD": "6"}
