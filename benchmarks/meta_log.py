"""How `meta analyze` does on a generated event log: whether it finds what was planted, and how its cost grows.

python -m benchmarks.meta_log               counts and seconds for logs of 12,500 to 200,000 events
python -m benchmarks.meta_log --calibrate   which paraphrases each threshold joins, with the configured model
"""

import argparse
import json
import random
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import combinations
from pathlib import Path

from indexers.table import EVENT_LOG
from rmem_graph import Memory
from rmem_graph.learn.grouping import group
from rmem_graph.workspace import Workspace

Event = dict[str, str]

SKILLS = ("review-loop", "run-experiment", "write-paper", "find-papers", "make-figures", "plan-ablation")
_SKILL = "---\nname: {}\ndescription: A skill.\n---\n\n- **MAX_ROUNDS = 4** — stop here\n- **DIFFICULTY = medium**\n"
# kind -> its skill, the share of that skill's runs, and its wordings
PLANTED = {
    "override": ("review-loop", 0.7, ("draft {n} — difficulty: hard", "claim {n} -- Difficulty: HARD, venue: x{n}")),
    "failure": (
        "run-experiment",
        0.4,
        (
            'Exit code 1\nTraceback (most recent call last):\n  File "/home/u{n}/run/train.py", line {n}\n'
            "RuntimeError: CUDA out of memory. Tried to allocate {n} MiB",
            "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate {n}.5 GiB on GPU 0",
        ),
    ),
    "correction": (
        "write-paper",
        0.3,
        (
            "no, put confidence intervals in the results table",
            "the results table needs confidence intervals again",
            "always add confidence intervals to table {n}",
        ),
    ),
}
_CHATTER = ("ok", "continue", "thanks, looks good", "继续", "what is the status?", "yes go ahead", "run the tests")
_SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in ("a", "en", "il", "o", "um")]


@dataclass
class Truth:
    """The lines that hold each planted kind, the runs of each skill, and the number of torn lines."""

    lines: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    runs: Counter[str] = field(default_factory=Counter)
    torn: int = 0


def _words(rng: random.Random, count: int) -> str:
    return " ".join("".join(rng.choices(_SYLLABLES, k=2)) for _ in range(count))


def _session(rng: random.Random, skill: str, planted: bool) -> list[tuple[str, Event]]:
    """One run of a skill, as events each with the planted kind that it is, if any."""
    shown = {
        kind: rng.choice(wordings).format(n=rng.randrange(1, 900))
        for kind, (owner, share, wordings) in PLANTED.items()
        if planted and owner == skill and rng.random() < share
    }
    args = shown.get("override") or _words(rng, 2) + f" — max rounds: {rng.randrange(2, 9)}" * (rng.random() < 0.2)
    start = "override" * ("override" in shown)
    events = [("", {"event": "session_start", "source": "startup"})]
    if rng.random() < 0.3:
        events.append((start, {"event": "slash_command", "command": f"/{skill}", "args": args}))
        start = ""
    events.append((start, {"event": "skill_invoke", "skill": skill, "args": args}))
    body = [("", {"event": "PostToolUse", "tool": "Bash", "input_summary": _words(rng, 3)}) for _ in range(12)]
    body += [("", {"event": "tool_failure", "tool": "Bash", "error": _words(rng, 6)})] * (rng.random() < 0.5)
    body += [("", {"event": "user_prompt", "prompt_preview": it}) for it in (_words(rng, 7), rng.choice(_CHATTER))]
    if "failure" in shown:
        body.append(("failure", {"event": "tool_failure", "tool": "Bash", "error": shown["failure"]}))
    if "correction" in shown:
        body.append(("correction", {"event": "user_prompt", "prompt_preview": shown["correction"]}))
    return [*events, *rng.sample(body, len(body)), ("", {"event": "session_end"})]


def generate(root: Path, events: int, *, planted: bool = True, seed: int = 0) -> Truth:
    """Write skills and a log of at least this many events, from three agents working at once."""
    rng, truth = random.Random(seed), Truth()
    for skill in SKILLS:
        (folder := root / ".claude/skills" / skill).mkdir(parents=True)
        (folder / "SKILL.md").write_text(_SKILL.format(skill), "utf-8")
    lines: list[str] = []
    sessions: dict[str, list[tuple[str, Event]]] = {}
    while sessions or len(lines) - truth.torn < events:
        if len(sessions) < 3 and len(lines) - truth.torn < events:
            truth.runs[skill := rng.choice(SKILLS)] += 1
            sessions[f"s{truth.runs.total()}"] = _session(rng, skill, planted)
        kind, event = sessions[name := rng.choice(list(sessions))].pop(0)
        if not sessions[name]:
            del sessions[name]
        when = datetime(2026, 1, 1) + timedelta(seconds=20 * len(lines))
        line = json.dumps({"ts": f"{when.isoformat()}Z", "session": name, **event}, ensure_ascii=False)
        if rng.random() < 0.005:
            lines.append(line[: rng.randrange(1, len(line) - 1)])
            truth.torn += 1
        lines.append(line)
        if kind:
            truth.lines[kind].append(len(lines))
    (root / EVENT_LOG).parent.mkdir(parents=True)
    (root / EVENT_LOG).write_text("\n".join(lines) + "\n", "utf-8")
    return truth


def measure(events: int) -> tuple[float, bool]:
    """Processor seconds for one analysis, and whether its strong signals are exactly those planted."""
    with tempfile.TemporaryDirectory() as folder:
        truth = generate(Path(folder), events, seed=events)
        started = time.process_time()
        found = Memory(folder).meta.analyze()
        seconds = time.process_time() - started
    strong = sorted((signal.kind, signal.count) for signal in found.signals if signal.strong)
    return seconds, strong == sorted((kind, len(lines)) for kind, lines in truth.lines.items())


def paraphrases() -> dict[str, dict[str, int]]:
    """For each kind of text, each wording and the number of its meaning. The labels are model-labelled."""
    kinds: dict[str, dict[str, int]] = defaultdict(dict)
    for number, line in enumerate((Path(__file__).parent / "labels/paraphrases.jsonl").read_text("utf-8").splitlines()):
        row = json.loads(line)
        kinds[row["kind"]] |= dict.fromkeys(row["texts"], number)
    return kinds


def calibrate() -> None:
    with tempfile.TemporaryDirectory() as folder:
        embedder = Workspace(Path(folder)).engine().provider.wait(print)
    print("| Closeness | Paraphrase pairs joined | Other pairs joined |\n|---|---|---|")
    for threshold in (0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 2):
        pairs: Counter[tuple[bool, bool]] = Counter()
        for labels in paraphrases().values():
            found = group(labels, lambda: embedder, meaning=threshold)
            pairs.update((labels[a] == labels[b], found[a] == found[b]) for a, b in combinations(labels, 2))
        cells = [f"{pairs[same, True]} of {pairs[same, True] + pairs[same, False]}" for same in (True, False)]
        print(f"| {threshold if threshold < 1 else 'words alone'} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--calibrate", action="store_true")
    parser.add_argument("--events", type=int, nargs="+", default=[12_500, 50_000, 200_000])
    arguments = parser.parse_args()
    if arguments.calibrate:
        calibrate()
        return
    measure(200)  # so that no row pays for the imports
    print("| Events | Processor seconds | µs an event | Planted counts exact |\n|---|---|---|---|")
    for events in arguments.events:
        seconds, exact = measure(events)
        print(f"| {events:,} | {seconds:.2f} | {seconds / events * 1e6:.0f} | {'yes' if exact else 'NO'} |")


if __name__ == "__main__":
    main()
