import asyncio
import os

import mcp
import pytest

READS = [
    ("ask", {"question": "How much power does the int8 detector draw?"}, "0.74 Wh"),
    ("tried", {"proposal": "Use focal loss against the class imbalance"}, "Focal loss"),
    ("pack", {"profile": "ideation", "budget": 3000}, "idea:denoise-first"),
    ("pack", {"topic": "focal loss"}, "findings.md"),
    ("resume", {}, "soak test"),
    ("show", {"id": "claim:C2"}, "Refuted"),
    ("list", {"kind": "idea", "standing": "failed"}, "idea:wake-gate"),
    ("graph", {"view": "why", "id": "claim:C4"}, "exp:calibration-river"),
    ("graph", {"view": "impact", "id": "claim:C2"}, "idea:clean-clip-teacher"),
    ("graph", {"view": "neighbors", "id": "gap:G1", "depth": 2}, "exp:rain-mixing"),
    ("graph", {"view": "path", "id": "gap:G1", "to": "claim:C3"}, "claim:C3"),
]
ENTRIES = [
    {
        "action": "session",
        "session_goal": "Try foam",
        "changes_summary": ["Wrapped the microphone"],
        "experiments": [{"hypothesis": "H4", "metrics": {"recall": 0.7}}],
        "decisions": [{"decision": "Keep the foam", "rationale": "It is cheap"}],
        "todos": ["Order foam"],
        "completed_todos": ["soak test"],
    },
    {"action": "note", "text": "The foam soaks up rain"},
    {"action": "decision", "text": "Use fur", "why": "It stays dry", "alternatives": ["A metal grille"]},
    {"action": "finding", "title": "A grille", "verdict": "failed", "why": "It whistles"},
    {"action": "checkpoint", "name": "before-fur"},
]
CHANGES = [
    {"action": "add", "kind": "idea", "title": "Mix in wind", "name": "wind", "gaps": ["gap:G1"]},
    {"action": "update", "name": "idea:wind", "fields": {"stage": "active"}},
    {"action": "add_edge", "source": "idea:wind", "target": "idea:rain-mixing", "type": "refines"},
    {"action": "verdict", "experiment": "exp:wind", "verdict": "no", "ideas": ["idea:wind"], "why": "Gusts mask calls"},
    {"action": "ingest_paper", "title": "Wind Noise in Forests", "authors": "A. Ridge", "year": 2025},
]
MISTAKES = [
    ("show", {"id": "claim:C99"}, "C99"),
    ("list", {"kind": "ideaz"}, "idea"),
    ("graph", {"view": "path", "id": "gap:G1"}, "`to`"),
    ("log_work", {"entry": {"action": "note", "text": "x", "titel": "y"}}, "titel"),
    ("change_wiki", {"change": {"action": "update", "name": "idea:absent", "fields": {"a": "b"}}}, "absent"),
]


@pytest.fixture
def talk(rmem, root):
    """`talk(conversation)` runs it with the SDK's client, over stdio to the installed command."""

    async def connect(conversation):
        environment = os.environ | {"CLAUDE_PROJECT_DIR": str(root)}
        server = mcp.StdioServerParameters(command=rmem.executable, args=["mcp"], env=environment, cwd=root.parent)
        async with mcp.Client(server) as client:

            async def call(name, arguments, *, fails=False):
                result = await client.call_tool(name, arguments)
                assert bool(result.is_error) == fails and result.structured_content is None, result
                return result.content[0].text

            await conversation(client, call)

    return lambda conversation: asyncio.run(connect(conversation))


def test_the_sdk_client_calls_every_tool_over_stdio(example, talk):
    def notes():
        return {path: path.read_bytes() for path in example.rglob("*") if path.is_file() and ".rmem" not in path.parts}

    async def conversation(client, call):
        tools = (await client.list_tools()).tools
        assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {
            **{name: True for name, _, _ in READS},
            "log_work": False,
            "change_wiki": False,
        }
        assert all(60 < len(tool.description) < 2000 for tool in tools)
        before = notes()
        for name, arguments, expected in READS:
            assert expected in await call(name, arguments)
        for name, arguments, expected in MISTAKES:
            assert expected in await call(name, arguments, fails=True)
        assert notes() == before

        for entry in ENTRIES:
            assert ".md:" in await call("log_work", {"entry": entry})
        for change in CHANGES:
            assert "wind" in await call("change_wiki", {"change": change})
        assert "Order foam" in await call("list", {"kind": "todo", "standing": "open"})
        assert [str(resource.uri) for resource in (await client.list_resources()).resources] == ["rmem://pack"]
        pack = (await client.read_resource("rmem://pack")).contents[0].text
        assert "idea:wind" in pack and "A grille" in pack
        assert "Gusts mask calls" in await call("show", {"id": "idea:wind"})

    talk(conversation)


def test_a_long_result_is_cut_at_a_line_and_a_bad_config_reaches_the_model(write, talk):
    write({"memory/todos.md": "".join(f"- [ ] Listen to clip number {number}\n" for number in range(2000))})

    async def conversation(client, call):
        *_, last, note = (text := await call("list", {})).splitlines()
        assert len(text) < 51_000 and "memory/todos.md:" in last and "left out" in note
        write({"rmem.toml": "budget = "})
        assert "rmem.toml is not valid TOML" in await call("resume", {}, fails=True)

    talk(conversation)
