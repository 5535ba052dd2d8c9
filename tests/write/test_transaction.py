import codecs
import errno
import json
import os
import shutil
import subprocess
import threading

import pytest

from benchmarks import writer_faults
from rmem_graph.errors import RmemError
from rmem_graph.transactions.journal import JOURNAL
from rmem_graph.transactions.lock import write_lock
from rmem_graph.transactions.transaction import recover, transaction

BEFORE = {"a.md": b"# A\n", "b.md": b"one\ntwo\nthree\n"}
AFTER = {"a.md": b"# A\n## added\nentry\n", "b.md": b"one\n2\nthree\n", "new/c.md": b"new\n"}


class Crash(BaseException):
    pass


def change(root):
    with transaction(root) as files:
        files.append("a.md", "## added\nentry\n")
        files.write("b.md", files.read("b.md").replace("two", "2"))
        files.write("new/c.md", "new\n")


def fail_at(root, calls, number, error=Crash):
    """Make the change, failing at the given system call. False if it got through."""
    made = []

    def failing(real):
        def call(*arguments):
            made.append(real)
            if len(made) == number:
                raise error
            return real(*arguments)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in calls:
            patch.setattr(os, name, failing(getattr(os, name)))
        try:
            change(root)
        except Crash:
            return True
    return False


@pytest.mark.parametrize("number", range(1, 12))
def test_a_crash_at_any_step_leaves_the_change_whole_or_absent(root, write, notes, number):
    write(BEFORE)
    assert fail_at(root, ("replace", "fsync"), number)
    shutil.rmtree(root / ".rmem")
    assert recover(root) == []
    assert {path: data for path, data in notes().items() if not path.startswith(".")} in (BEFORE, AFTER)
    assert number < 3 or notes() == AFTER


def test_a_full_disk_changes_nothing_and_leaves_nothing(root, write, notes):
    write(BEFORE)
    with pytest.raises(OSError, match=r"b\.md"):
        fail_at(root, ("fsync",), 4, OSError(errno.ENOSPC, "No space left on device"))
    assert notes() == BEFORE


def test_recovery_keeps_edits_made_after_the_crash(root, write, notes):
    write(BEFORE)
    fail_at(root, ("replace",), 2)
    write({"a.md": b"# A, reworded\nby hand", "b.md": b"zero\none\ntwo\nthree\n"})
    assert recover(root) == []
    assert notes() == AFTER | {"a.md": b"# A, reworded\nby hand\n## added\nentry\n", "b.md": b"zero\none\n2\nthree\n"}


def test_recovery_does_not_repeat_an_entry_that_was_reworded(root, write, notes):
    write(BEFORE)
    fail_at(root, ("replace",), 3)
    write({"a.md": b"# A\n## added\nreworded\n"})
    assert recover(root) == []
    assert notes() == AFTER | {"a.md": b"# A\n## added\nreworded\n"}


def test_a_change_that_a_later_edit_blocks_is_kept_and_reported(root, write, read):
    write(BEFORE)
    fail_at(root, ("replace",), 2)
    write({"b.md": b"mine\n"})
    (notice,) = recover(root)
    (kept,) = root.glob("rmem-unapplied-*")
    assert read("b.md") == "mine\n" and "b.md" in notice and kept.name in notice


@pytest.mark.parametrize("path", ["../outside.md", "link/outside.md", ".git/hooks/x.md", ".claude/settings.json"])
def test_a_journal_from_a_clone_writes_only_notes_in_the_project(root, write, path):
    (root / "link").symlink_to(root.parent)
    step = {"path": path, "before": "", "after": "x", "at": 0, "old": "", "new": "x", "seen": 0, "appends": True}
    write({JOURNAL: json.dumps({"steps": [step]})})
    assert "may not write" in recover(root)[0]
    assert not (root / path).exists() and not (root / JOURNAL).exists()


@pytest.mark.parametrize("text", ["", "[1]", '{"steps": [{"path": 1}]}', '{"steps": 3}'])
def test_a_damaged_journal_does_not_stop_the_next_write(write, memory, text):
    write({JOURNAL: text})
    change = memory.log.note("Still works")
    assert change.records[0].title == "Still works" and not (memory.root / JOURNAL).exists()


def test_recovery_without_a_journal_touches_nothing(root):
    assert recover(root) == [] and not list(root.iterdir())


def test_deleting_the_state_folder_does_not_release_the_lock(root, write, notes):
    write(BEFORE)
    other = threading.Thread(target=change, args=(root,))
    with write_lock(root):
        shutil.rmtree(root / ".rmem")
        other.start()
        other.join(0.2)
        assert notes() == BEFORE
    other.join()
    assert notes() == AFTER


def test_an_edit_by_another_program_is_not_overwritten(root, write, read):
    write(BEFORE)
    with pytest.raises(RmemError, match="another program"), transaction(root) as files:
        files.append("a.md", "ours\n")
        write({"a.md": "theirs\n"})
    assert read("a.md") == "theirs\n"


def test_a_read_only_file_stops_the_whole_change(root, write, notes):
    write(BEFORE)
    (root / "b.md").chmod(0o444)
    with pytest.raises(RmemError, match=r"b\.md is read-only"):
        change(root)
    assert notes() == BEFORE


@pytest.mark.parametrize(
    ("bom", "codec"), [(b"", "gbk"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")]
)
def test_encoding_bom_line_ends_and_mode_are_kept(root, write, bom, codec):
    write({"a.md": bom + "雨声太大\r\n旧的\r\nmixed\nend".encode(codec)})
    (root / "a.md").chmod(0o600)
    with transaction(root) as files:
        files.write("a.md", files.read("a.md").replace("旧的", "新的"))
        files.append("a.md", "补充\n")
    assert (root / "a.md").read_bytes() == bom + "雨声太大\r\n新的\r\nmixed\nend\r\n补充\r\n".encode(codec)
    assert (root / "a.md").stat().st_mode & 0o777 == 0o600


def test_stray_bytes_survive(root, write):
    write({"a.md": (data := "雨声\n".encode() + b"\xd3\xea\xff\n")})
    with transaction(root) as files:
        files.append("a.md", "风\n")
    assert (root / "a.md").read_bytes() == data + "风\n".encode()


def test_text_that_the_encoding_lacks_is_refused(root, write):
    write({"a.md": "café\n".encode("cp1252")})
    with pytest.raises(RmemError, match=r"a\.md is saved as cp1252"), transaction(root) as files:
        files.append("a.md", "雨\n")


def test_twenty_processes_logging_at_once_lose_nothing(root, rmem, memory):
    marks = {f"w{number}n0" for number in range(20)}
    lines = [rmem.line("log-session", "--json", "--payload-json", json.dumps(writer_faults.payload(m))) for m in marks]
    writers = [subprocess.Popen(line, stdout=subprocess.PIPE) for line in lines]
    returned = [record for writer in writers for record in json.loads(writer.communicate()[0])["records"]]
    faults = writer_faults.audit(root, marks)
    assert (faults.sessions, faults.lost, faults.torn, faults.problems) == (20, 0, 0, 0)
    assert {record["id"]: record["start_line"] for record in returned} == {
        record.id: record.start_line for record in memory.list().records
    }
    assert len({record.date for record in memory.list(kind="decision").records}) == 20


def test_writers_killed_at_random_lose_and_tear_nothing():
    faults = writer_faults.kill_writers(6)
    assert faults.acknowledged >= 6 and (faults.lost, faults.torn, faults.problems) == (0, 0, 0)


def test_the_audit_notices_lost_and_torn_sessions(root, memory):
    memory.log.session(writer_faults.payload("w1n1") | {"todos": []})
    faults = writer_faults.audit(root, {"w1n1", "w2n2"})
    assert (faults.lost, faults.torn) == (1, 1)
