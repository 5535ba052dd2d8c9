import os
import subprocess
import sys

import pytest

RECORD = {"id", "kind", "title", "path", "start_line", "end_line", "date", "standing", "reason"}


def test_json_has_the_promised_keys_and_reading_changes_no_file(example, rmem):
    def files():
        return {path: path.read_bytes() for path in example.rglob("*") if path.is_file() and ".rmem" not in path.parts}

    before = files()
    assert rmem.json("index").keys() >= {"files", "records", "chunks", "embedded_now", "problems"}
    answer = rmem.json("ask", "faint calls")
    assert answer.keys() >= {"query", "hits", "confident", "vector_coverage"}
    assert answer["hits"][0].keys() >= RECORD | {"score", "text"}
    assert rmem.json("list")["records"][0].keys() == RECORD
    page = rmem.json("show", "claim:C2")
    assert page.keys() >= RECORD | {"text", "edges"}
    assert page["edges"][0].keys() >= {"from", "to", "type", "evidence", "date"}
    assert rmem.json("pack", "--stdout").keys() >= {"text", "path", "budget", "used", "omitted"}
    assert rmem.json("tried", "denoise the audio before detection")["matches"][0].keys() >= RECORD | {"score"}
    for command in (
        ["resume"],
        ["lint"],
        ["doctor"],
        ["report", "status"],
        ["graph", "why", "claim:C2"],
        ["meta", "analyze"],
    ):
        assert rmem.json(*command)
    assert files() == before


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["show", "claim:C22"], 1, "Did you mean claim:C2"),
        (["list", "--kind", "idae"], 2, "Did you mean idea"),
        (["list", "--since", "03/04/2026"], 2, "YYYY-MM-DD"),
        (["list", "--since", "2026-05", "--until", "2026-04"], 2, "Swap"),
        (["list", "--where", "stage"], 2, "FIELD=VALUE"),
        (["ask", "rain", "--limt", "3"], 2, "--limit"),
        (["ask", "rain", "--budget", "0"], 2, "--budget"),
        (["ask", "rain", "--mode", "vector"], 1, "--mode keyword"),
        (["pack", "--for", "ideas"], 2, "ideation"),
        (["aks"], 2, "Did you mean ask"),
    ],
)
def test_a_mistake_gets_a_remedy_and_the_right_exit_code(example, rmem, arguments, code, said):
    done = rmem(*arguments, code=code)
    assert (said in done.stderr, done.stdout) == (True, "")


def test_a_question_may_start_with_a_dash_or_be_unquoted(write, rmem):
    write({"a.md": "Pass --dry-run to skip the upload."})
    assert rmem.json("ask", "--dry-run")["query"] == "--dry-run"
    assert rmem.json("ask", "skip", "the", "upload")["query"] == "skip the upload"


def test_escape_codes_in_notes_never_reach_the_terminal(write, rmem):
    write({"a.md": "# Ra\x1b[2Jin\nIt \x1b]0;owned\x07rained\x9b."})
    assert rmem("show", "note:a.md").stdout.endswith("# Rain\nIt rained.\n")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_colour_appears_only_in_a_terminal(example, rmem):
    controller, terminal = os.openpty()
    subprocess.run(rmem.line("list", "--standing", "refuted"), stdout=terminal, check=True)
    assert b"\x1b[31mrefuted" in os.read(controller, 4096)
    assert "\x1b" not in rmem("list", "--standing", "refuted").stdout


def imported_by(*arguments):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from rmem_graph.cli import main; main()"
    output = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True
    ).stdout
    return {"numpy", "lancedb", "torch", "onnxruntime", "networkx", "mcp", "yaml"} & set(
        output.splitlines()[-1].split()
    )


def test_help_and_the_light_commands_import_nothing_heavy(example):
    assert imported_by("--help") == set()
    assert imported_by("-C", example, "resume") <= {"yaml"}
    assert imported_by("-C", example, "pack", "--stdout") <= {"yaml", "networkx"}


def test_help_shows_the_five_that_matter_first(rmem):
    commands = rmem("--help").stdout.partition("Every day:\n")[2].splitlines()[:5]
    assert [line.split()[0] for line in commands] == ["ask", "tried", "pack", "resume", "explore"]


@pytest.mark.parametrize(
    ("words", "offer"), [("rmem tr", "tried"), ("rmem graph ne", "neighbors"), ("rmem ask --bu", "--budget")]
)
def test_shell_completion(rmem, words, offer):
    environment = os.environ | {
        "_RMEM_COMPLETE": "bash_complete",
        "COMP_WORDS": words,
        "COMP_CWORD": str(words.count(" ")),
    }
    assert f"plain,{offer}" in subprocess.run([rmem.executable], env=environment, capture_output=True, text=True).stdout


def test_a_home_folder_is_not_indexed_by_accident_but_all_works_from_it(example, isolated, rmem):
    def at_home(*arguments):
        return subprocess.run([rmem.executable, *arguments], cwd=isolated, capture_output=True, text=True)

    rmem("projects", "add")
    assert "is not a project" in at_home("ask", "faint calls").stderr
    assert "[project, " in at_home("ask", "faint calls", "--all").stdout
    assert not (isolated / ".rmem").exists()


def test_a_relative_index_folder_means_the_same_to_the_service(example, tmp_path, rmem, service, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RMEM_INDEX_DIR", "scratch")
    rmem("index")
    assert rmem.json("service", "status")["running"]
    assert list(tmp_path.glob("scratch/*/index/format.json"))
