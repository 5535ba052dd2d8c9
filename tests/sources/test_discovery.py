import os

import pytest

from indexers.limits import MAX_FILE_BYTES
from rmem_graph import Memory, RmemError
from rmem_graph.places import default_root


def paths(memory):
    return sorted({record.path for record in memory.list().records})


def test_memory_is_found_anywhere_and_the_rest_is_skipped(write, memory):
    kept = ["a/b/memory/devlog.md", "data/README.md", "notes/a.md"]
    skipped = [
        "node_modules/p/README.md",
        "dist/findings.md",
        ".claude/skills/s/notes.md",
        "env/lib/a.md",
        "tools/s/ref.md",
        "data/raw/a.md",
        "baseline/README.md",
    ]
    write(dict.fromkeys([*kept, *skipped, "env/pyvenv.cfg", "tools/s/SKILL.md", "baseline/.git/HEAD"], "Some text."))
    assert paths(memory) == kept


def test_gitignore_is_honoured_except_for_memory(write, memory):
    kept = [
        ".aris/traces/review/2026-03-01_run01/001-a.response.md",
        "findings.md",
        "notes/keep.md",
        "research-wiki/ideas/a.md",
    ]
    write({".gitignore": ".aris/\nresearch-wiki/\nscratch/\n*.md\n[broken\\", "notes/.gitignore": "!keep.md"})
    write(dict.fromkeys([*kept, "scratch/a.md", "notes/drop.md"], "Some text."))
    assert paths(memory) == kept


def test_a_changed_gitignore_takes_effect_at_once(write, memory):
    write({"notes/deep/a.md": "Text.", ".gitignore": "other"})
    assert paths(memory) == ["notes/deep/a.md"]
    write({".gitignore": "a.md"})
    assert paths(memory) == []


def test_rmem_toml_adds_and_excludes(write, memory):
    write({"rmem.toml": 'include = ["build/notes/*.txt"]\nexclude = ["private/"]'})
    write(dict.fromkeys(["build/notes/a.txt", "build/other.md", "private/a.md", "b.md"], "Text."))
    assert paths(memory) == ["b.md", "build/notes/a.txt"]


@pytest.mark.parametrize(
    ("setting", "remedy"),
    [
        ('reviewer = "sh -c x"', "Only your own"),
        ('index_dir = "/tmp/x"', "Only your own"),
        ('include = ["../other"]', "outside the project"),
        ('model = "/opt/model"', "outside the project"),
        ("exlude = []", "Did you mean exclude"),
        ('budget = "big"', "must be a number"),
        ("include = [", "not valid TOML"),
    ],
)
def test_a_bad_or_overreaching_rmem_toml_is_refused_with_a_remedy(write, memory, setting, remedy):
    write({"rmem.toml": setting})
    with pytest.raises(RmemError, match=rf"rmem\.toml.*{remedy}"):
        memory.list()


def test_research_memory_config_is_honoured(write, memory):
    write(
        {"config/config.json": '{"_note": "x", "memory_directory": ".lab", "encoding": "big5", "csv_delimiter": "#"}'}
    )
    write({".lab/experiments.csv": "experiment_id#model\ne1#隨機森林\n".encode("big5")})
    assert [(record.id, record.title) for record in memory.list().records] == [("exp:e1", "隨機森林")]


def test_an_unrelated_config_json_is_left_alone(write, memory):
    write({"config/config.json": '{"lr": 0.1, "encoding": "one-hot"', "a.md": "Text."})
    assert memory.index().problems == []


def test_symlinks_lead_nowhere(root, tmp_path, write, memory):
    (tmp_path / "secret.md").write_text("Outside text.")
    write({"notes/a.md": "Text."})
    (root / "notes/loop").symlink_to(root)
    (root / "out").symlink_to(tmp_path)
    (root / "b.md").symlink_to(tmp_path / "secret.md")
    os.mkfifo(root / "pipe.md")
    assert paths(memory) == ["notes/a.md"]


def test_a_symlinked_state_or_wiki_folder_is_never_written_through(root, tmp_path, write, memory):
    (outside := tmp_path / "outside").mkdir()
    write({"a.md": "Text."})
    (root / ".rmem").symlink_to(outside)
    (root / "research-wiki").symlink_to(outside)
    memory.index()
    memory.pack(write=True)
    assert list(outside.iterdir()) == []


def test_bad_files_are_named_and_the_rest_is_indexed(write, memory):
    write({"big.md": b"a\n" * (MAX_FILE_BYTES // 2 + 1), "binary.md": b"\0\1\2", "empty.md": "", "good.md": "Text."})
    report = memory.index()
    assert [problem.path for problem in report.problems] == ["big.md", "binary.md"]
    assert "8 MB" in report.problems[0].message
    assert report.records == 1


def test_a_folder_with_no_notes_says_what_is_looked_for(root, memory):
    assert "Markdown" in memory.ask("anything").notices[0]
    assert list(root.iterdir()) == []


def test_an_edit_that_keeps_size_and_mtime_is_seen(root, write, memory):
    write({"a.md": "# one\nx"})
    before = (root / "a.md").stat()
    assert memory.list().records[0].title == "one"
    write({"a.md": "# two\nx"})
    os.utime(root / "a.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert memory.list().records[0].title == Memory(root).list().records[0].title == "two"


def test_the_event_log_is_read_from_its_last_offset_and_never_embedded(root, write, memory, embedder, monkeypatch):
    from indexers import events

    line = '{"ts": "2026-03-01T10:00:00Z", "session": "s", "event": "user_prompt", "prompt_preview": "fix the gain"}\n'
    write({".aris/meta/events.jsonl": line * 500})
    memory.index()
    read, fold = [], events.fold
    monkeypatch.setattr(
        events,
        "fold",
        lambda before, path, lines, *rest: read.extend(filter(None, lines)) or fold(before, path, lines, *rest),
    )
    with (root / ".aris/meta/events.jsonl").open("a") as log:
        log.write(line + line[:30])
    assert memory.show("session:s").end_line == 501
    assert (len(read), embedder.texts) == (1, [])
    assert not memory.ask("fix the gain").hits
    assert memory.ask("fix the gain", kind="session").hits[0].id == "session:s"


def test_the_project_is_the_nearest_memory_upwards(root, write):
    write({"research-wiki/log.md": "x", "src/deep/a.py": ""})
    assert default_root(str(root / "src/deep")) == str(root)


def test_an_event_from_both_loggers_counts_once_even_across_reads(root, write, memory):
    theirs = '{"ts": "2026-03-01T10:00:00Z", "session": "s", "event": "tool_failure", "tool": "Bash"}\n'
    ours = theirs.replace("}", ', "by": "rmem", "error": "out of memory"}')
    write({".aris/meta/events.jsonl": theirs})
    memory.list()
    with (root / ".aris/meta/events.jsonl").open("a") as log:
        log.write(ours)
    fields = memory.show("session:s").fields
    assert (fields["events"], fields["failures"]) == ({"tool_failure": 1}, ["Bash; out of memory"])


def test_a_clone_cannot_turn_on_logging_that_the_user_turned_off(isolated, root, write):
    from rmem_graph.config import config_files
    from rmem_graph.event_log import event_mode

    (user_file := config_files(root)[0]).parent.mkdir(parents=True)
    user_file.write_text('events = "off"')
    write({"rmem.toml": 'events = "full"'})
    assert event_mode(str(root)) == "off"
