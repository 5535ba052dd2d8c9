"""The manual stays true: its examples run, its links open, and its reference is current."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from rmem_graph.cli.reference import reference

TOP = Path(__file__).parent.parent
PAGES = {path.name: path for path in (TOP / "README.md", *sorted(TOP.glob("docs/*.md")))}


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", PAGES[page].read_text("utf-8"))


def test_the_command_reference_is_current():
    assert PAGES["commands.md"].read_text("utf-8") == reference(), "run `make docs`"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")])
def test_console_examples_run(example, rmem, page):
    commands = re.findall(r"(?m)^\$ rmem (.*)", "".join(blocks(page, "console")).replace("\\\n", " "))
    assert commands
    for command in commands:
        line = [rmem.executable, *shlex.split(command, comments=True)]
        done = subprocess.run(line, cwd=example, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, f"rmem {command}\n{done.stderr}"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python_examples_run(example, page):
    done = subprocess.run(
        [sys.executable, "-c", "".join(blocks(page, "python"))], cwd=example, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_the_configuration_examples_are_accepted(root, write, memory):
    from rmem_graph.config import config_files

    project, user = blocks("configuration.md", "toml")
    (user_file := config_files(root)[0]).parent.mkdir(parents=True)
    user_file.write_text(user)
    write({"rmem.toml": project, "a.md": "Text."})
    assert memory.pack(profile="standup").budget == 6000


@pytest.mark.parametrize("page", PAGES)
def test_links_open(page):
    text = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", PAGES[page].read_text("utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert [target for target in targets if not (PAGES[page].parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [
        page for page in PAGES if page != "README.md" and f"docs/{page}" not in PAGES["README.md"].read_text("utf-8")
    ] == []
