import json
import os
import shutil
import subprocess
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rmem_graph.agents import install as installing
from rmem_graph.agents import json_text
from rmem_graph.agents.install import install, uninstall
from rmem_graph.errors import RmemError
from rmem_graph.pack.file import kept_budget
from rmem_graph.workspace import Workspace

SETTINGS, SKILL = ".claude/settings.json", ".claude/skills/rmem-query/SKILL.md"
ARIS_HOOK = {"matcher": "", "hooks": [{"type": "command", "command": "bash tools/meta_opt/log_event.sh"}]}
THEIRS = {
    "new": {},
    "usual": {
        SETTINGS: json.dumps({"model": "大", "hooks": {"PostToolUse": [ARIS_HOOK], "SessionEnd": []}}, indent=4) + "\n",
        ".mcp.json": '{"mcpServers": {"codex": {"command": "codex", "args": ["mcp-server"]}}}',
        ".codex/config.toml": '# mine\nmodel = "x"  # fast\n\n[mcp_servers.other]\ncommand = "other"',
    },
    "windows": {
        SETTINGS: b'\xef\xbb\xbf{\r\n\t"hooks": {},\r\n\t"n": 1.50\r\n}\r\n',
        ".codex/config.toml": b'\xef\xbb\xbfmodel = "x"\r\n',
        ".mcp.json": "{}",
    },
}


@pytest.fixture
def workspace(example):
    return Workspace(example)


def tree(root):
    paths = (path for path in root.rglob("*") if ".rmem" not in path.parts)
    return {str(path.relative_to(root)): path.is_file() and path.read_bytes() for path in paths}


def edit_json(path, change):
    change(data := json.loads(path.read_text()))
    path.write_text(json.dumps(data, indent=2))


def kept(result):
    return {(change.path, change.entry) for change in result.changes if change.action == "kept"}


def test_one_command_gives_both_agents_working_hooks_skills_and_mcp(example, rmem):
    assert "skills" in rmem("install").stdout
    for hooks, skills in ((SETTINGS, ".claude/skills"), (".codex/hooks.json", ".agents/skills")):
        command = json.loads((example / hooks).read_text())["hooks"]["SessionStart"][0]["hooks"][0]["command"]
        payload = b'{"hook_event_name": "SessionStart"}'
        assert (
            b"soak test" in subprocess.run(command, shell=True, cwd=example, input=payload, capture_output=True).stdout
        )
        assert (example / skills / "rmem-ideate/SKILL.md").is_file()
    server = json.loads((example / ".mcp.json").read_text())["mcpServers"]["rmem"]
    assert server == {"command": "rmem", "args": ["mcp"]}
    assert tomllib.loads((example / ".codex/config.toml").read_text())["mcp_servers"]["rmem"] == server
    assert "PostToolUseFailure" not in (example / ".codex/hooks.json").read_text()
    assert rmem.json("install")["changes"] == []
    assert {change["action"] for change in rmem.json("uninstall")["changes"]} == {"removed"}


@pytest.mark.parametrize("theirs", THEIRS.values(), ids=THEIRS)
def test_install_repeats_and_uninstall_restores_every_byte(example, write, workspace, theirs):
    write(theirs)
    before = tree(example)
    planned = install(workspace, dry_run=True)
    assert tree(example) == before and not (example / ".rmem").exists()
    assert install(workspace).changes == planned.changes and kept_budget(workspace)
    installed = tree(example)
    assert install(workspace).changes == [] and uninstall(workspace, dry_run=True).changes
    assert tree(example) == installed
    uninstall(workspace)
    assert tree(example) == before and not kept_budget(workspace)


def test_aris_skills_and_hooks_stay_beside_rmems(example, write, workspace, tmp_path):
    write(THEIRS["usual"] | {".claude/skills/mine/SKILL.md": "mine"})
    (shared := tmp_path / "aris-skill").mkdir()
    for name in ("research-wiki", "rmem-query"):
        (example / ".claude/skills" / name).symlink_to(shared)
    assert kept(install(workspace, force=True)) == {(SKILL, None)}
    assert json.loads((example / SETTINGS).read_text())["hooks"]["PostToolUse"][0] == ARIS_HOOK
    uninstall(workspace)
    assert sorted(os.listdir(example / ".claude/skills")) == ["mine", "research-wiki", "rmem-query"]
    assert not os.listdir(shared)


def test_an_upgrade_changes_only_what_was_not_edited(example, workspace, monkeypatch):
    old = {f"rmem-{name}/SKILL.md": b"old\n" for name in ("query", "status", "retired")}
    with monkeypatch.context() as earlier:
        earlier.setattr(installing, "shipped_skills", lambda: old)
        earlier.setattr(installing, "rmem_command", lambda: (["/old place/rmem"], []))
        install(workspace, ["claude"])
    (example / SKILL).write_text("my version")
    (example / ".claude/skills/rmem-status/SKILL.md").write_bytes(b"old\r\n")
    edit_json(example / SETTINGS, lambda data: data["hooks"]["SessionStart"][0]["hooks"][0].update(timeout=99))
    edit_json(example / SETTINGS, lambda data: data["hooks"].pop("UserPromptSubmit"))
    for _ in range(2):
        assert kept(install(workspace)) == {(SKILL, None), (SETTINGS, "SessionStart"), (SETTINGS, "UserPromptSubmit")}
    hooks = json.loads((example / SETTINGS).read_text())["hooks"]
    assert [group["hooks"][0]["command"] for group in hooks["PostToolUse"]] == ["rmem hook"]
    assert [group["hooks"][0]["timeout"] for group in hooks["SessionStart"]] == [99]
    assert (example / SKILL).read_text() == "my version" and not (example / ".codex").exists()
    assert "rmem report status" in (example / ".claude/skills/rmem-status/SKILL.md").read_text()
    assert not (example / ".claude/skills/rmem-retired").exists()

    assert not kept(install(workspace, force=True))
    assert [path.read_text() for path in (example / SKILL).parent.glob("*.bak")] == ["my version"]
    assert '"timeout": 99' in next((example / ".claude").glob("*.bak")).read_text()


def test_uninstall_keeps_what_the_user_added_or_edited(example, workspace):
    install(workspace)
    mine = {"type": "command", "command": "say done"}
    edit_json(example / SETTINGS, lambda data: data["hooks"]["SessionEnd"][0]["hooks"].append(mine))
    for path in (SKILL, "research-wiki/query_pack.md", ".codex/config.toml"):
        (example / path).write_text((example / path).read_text() + "\n[mine]\n")
    assert kept(uninstall(workspace)) == {(SKILL, None)}
    assert json.loads((example / SETTINGS).read_text()) == {"hooks": {"SessionEnd": [{"hooks": [mine]}]}}
    assert tomllib.loads((example / ".codex/config.toml").read_text()) == {"mine": {}}
    assert (example / SKILL).exists() and (example / "research-wiki/query_pack.md").exists()


def test_a_server_that_the_user_set_up_is_not_claimed(example, write, workspace):
    write({".mcp.json": (text := '{"mcpServers": {"rmem": {"command": "rmem", "args": ["mcp"]}}}')})
    install(workspace)
    uninstall(workspace)
    assert (example / ".mcp.json").read_text() == text


def test_an_inline_table_of_servers_is_extended(example, write, workspace):
    write({".codex/config.toml": 'mcp_servers = { other = { command = "other" } }\n'})
    for step, names in ((install, ["other", "rmem"]), (uninstall, ["other"])):
        step(workspace, ["codex"])
        assert list(tomllib.loads((example / ".codex/config.toml").read_text())["mcp_servers"]) == names


def test_the_pack_goes_with_the_last_agent(example, workspace):
    install(workspace, ["claude"])
    install(workspace, ["codex"])
    uninstall(workspace, ["claude"])
    assert kept_budget(workspace) and not (example / ".claude").exists()
    uninstall(workspace)
    assert not (example / "research-wiki/query_pack.md").exists()


def test_a_hand_written_pack_is_left_alone(example, write, workspace):
    write({"research-wiki/query_pack.md": "my pack"})
    assert "by hand" in install(workspace).notices[-1]
    uninstall(workspace)
    assert (example / "research-wiki/query_pack.md").read_text() == "my pack" and not kept_budget(workspace)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (SETTINGS, '{"hooks": {},}'),
        (SETTINGS, '{"hooks": {"SessionStart": "x"}}'),
        (".mcp.json", "[]"),
        (".codex/hooks.json", "{}".encode("utf-16")),
        (".codex/config.toml", "model = "),
        (".agents/skills/.rmem-codex.json", "<<<<<<< HEAD"),
    ],
)
def test_a_file_that_cannot_be_parsed_stops_everything(example, write, workspace, path, text):
    write({path: text})
    before = tree(example)
    with pytest.raises(RmemError, match=f"{path}.*nothing was changed"):
        install(workspace)
    assert tree(example) == before


def test_a_failed_write_is_undone(example, write, workspace, monkeypatch):
    def fill_up(path, data, write_file=installing.write_atomically):
        if path.name == "config.toml":
            raise OSError(28, "No space left on device")
        write_file(path, data)

    write(THEIRS["usual"])
    before = tree(example)
    monkeypatch.setattr(installing, "write_atomically", fill_up)
    with pytest.raises(OSError, match="No space"):
        install(workspace)
    assert {path: data for path, data in tree(example).items() if data is not False}.items() <= before.items()


def test_nothing_is_written_through_a_link_out_of_the_project(example, workspace, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (example / ".claude").symlink_to(outside)
    with pytest.raises(RmemError, match="outside the project"):
        install(workspace)
    assert not os.listdir(outside)


def test_a_manifest_cannot_name_files_outside_rmems_skills(example, workspace):
    install(workspace, ["claude"])
    shutil.copy(example / SKILL, example / "copy.md")
    edit_json(
        example / ".claude/skills/.rmem-claude.json",
        lambda data: data["skills"].update({"rmem-query/../../../copy.md": data["skills"]["rmem-query/SKILL.md"]}),
    )
    uninstall(workspace)
    assert (example / "copy.md").exists()


def test_install_says_when_git_already_tracks_the_event_log(example, workspace):
    for command in (["init", "-q"], ["add", ".aris"]):
        subprocess.run(["git", *command], cwd=example, check=True)
    assert "git rm --cached .aris/meta/events.jsonl" in install(workspace).notices[0]


def test_an_empty_folder_becomes_a_project_for_the_hooks(root, hook, events):
    install(Workspace(root), ["claude"])
    hook("SessionEnd")
    assert len(events()) == 1


def test_rmem_is_named_in_full_when_it_is_not_on_the_path(example, workspace, rmem, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "not on the PATH" in install(workspace).notices[0]
    assert json.loads((example / ".mcp.json").read_text())["mcpServers"]["rmem"]["command"] == rmem.executable


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a,:]}"\\\n界'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text("k,}"), inner),
    max_leaves=5,
)


@given(st.dictionaries(st.text("k,}"), VALUES, max_size=3), VALUES, st.sampled_from([None, 0, 4, "\t"]))
def test_adding_to_json_and_removing_again_keeps_its_text(data, value, indent):
    text = json.dumps({"top": data}, indent=indent)
    added = json_text.add(text, ["top"], "new", value)
    assert json.loads(added) == {"top": data | {"new": value}}
    assert json_text.remove(added, ["top", "new"]) == text
