"""A scripted reviewer that is a real subprocess, and logs of skill runs."""

import json
import shlex
import sys
from datetime import UTC, datetime, timedelta

import pytest

SCRIPT = """
import json, os, pathlib, sys, time
folder = pathlib.Path(__file__).parent
prompt = sys.stdin.buffer.read()
number = len(list(folder.glob("prompt-*")))
(folder / "pid").write_text(str(os.getpid()))
(folder / f"prompt-{number}").write_bytes(prompt)
step = json.loads((folder / "replies.json").read_text())[number]
step = step if isinstance(step, dict) else {"say": step}
time.sleep(step.get("sleep", 0))
sys.stdout.buffer.write(prompt * step.get("echo", 0) + step.get("say", "").encode())
sys.exit(step.get("exit", 0))
"""
SKILL = """---
name: polish
description: Polish a draft.
allowed-tools: Read
---

# Polish

- **MAX_ROUNDS = 4** — stop here
- **REVIEWER_DIFFICULTY = medium** — how hard the reviewer is

Always rewrite the abstract.
Report the mean.
"""


class Scripted:
    def __init__(self, folder):
        self.folder, self.replies = folder, []
        (folder / "the reviewer.py").write_text(SCRIPT)
        self.command = shlex.join([sys.executable, "-S", str(folder / "the reviewer.py")])

    def will(self, *replies):
        self.replies += replies
        (self.folder / "replies.json").write_text(json.dumps(self.replies))

    @property
    def prompts(self):
        return [path.read_text("utf-8") for path in sorted(self.folder.glob("prompt-*"))]


@pytest.fixture
def reviewer(tmp_path_factory, monkeypatch):
    """The configured reviewer. `reviewer.will(reply, …)` scripts its next calls."""
    scripted = Scripted(tmp_path_factory.mktemp("reviewer"))
    monkeypatch.setenv("RMEM_REVIEWER", scripted.command)
    return scripted


@pytest.fixture
def skill(write, root):
    write({".claude/skills/polish/SKILL.md": SKILL})
    return root / ".claude/skills/polish/SKILL.md"


@pytest.fixture
def log_runs(root):
    """`log_runs(3, args=…, says=…, fails=…)` logs runs of a skill, a session each, `days` from now."""
    sessions = iter(range(10**6))

    def log(count, *, skill="polish", args="draft", says=None, fails=None, days=-1, home=root):
        (path := home / ".aris/meta/events.jsonl").parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as stream:
            for _ in range(count):
                number = next(sessions)
                head = {"ts": (datetime.now(UTC) + timedelta(days, number)).isoformat(), "session": f"s{number}"}
                events = [
                    {"event": "skill_invoke", "skill": skill, "args": args},
                    fails and {"event": "tool_failure", "tool": "Bash", "error": fails},
                    says and {"event": "user_prompt", "prompt_preview": says},
                ]
                stream.writelines(json.dumps(head | event) + "\n" for event in events if event)

    return log
