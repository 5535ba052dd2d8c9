"""The routes, the command and the exported file."""

import json
import re
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from rmem_graph.service import control, opening
from rmem_graph.web.export import export_page
from rmem_graph.web.markdown import render

ROUTES = ("/", "/page/version", "/page/graph", "/page/pack", "/page/record?id=claim:C2")


def get(port, path, **headers):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as reply:
        return reply.status, reply.read().decode(), reply.headers


@pytest.fixture
def fetch(server):
    def fetch_with_token(path, **headers):
        return get(server.server_address[1], path, **{"Authorization": f"Bearer {server.token}"} | headers)

    return fetch_with_token


def test_without_the_token_or_from_another_site_a_request_gets_nothing(example, fetch):
    refused = (
        {"Authorization": ""},
        {"Authorization": "Bearer wrong"},
        {"Host": "other.invalid:80"},
        {"Origin": "http://other.invalid"},
    )
    for path in ROUTES:
        assert fetch(path)[0] == 200
        assert [fetch(path, **headers)[:2] for headers in refused] == [(403, "")] * len(refused)
    assert fetch("/?token=%C3%A9")[:2] == (403, "")


def test_the_page_has_a_strict_policy_and_only_its_routes_are_served(example, fetch):
    _, _, headers = fetch("/")
    policy = headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert headers["Referrer-Policy"] == "no-referrer"
    for path in ("/findings.md", "/page/../findings.md", "/page/record?id=../findings.md", "/page/record"):
        status, body, _ = fetch(path)
        assert status == 404 and json.loads(body).keys() == {"error"}


def test_polling_keeps_the_service_awake_without_holding_up_embedding(example, server, fetch, monkeypatch):
    entered, answering = [], server.keeper.answering
    monkeypatch.setattr(server.keeper, "answering", lambda: entered.append(1) or answering())
    server.keeper.last_active -= 1000
    assert fetch("/page/version")[1] == fetch("/page/version")[1]
    assert server.keeper.idle_seconds < 500 and not entered
    fetch("/page/graph")
    assert entered


def test_source_lines_are_decoded_and_masked(write, fetch):
    write({"a.md": "# 雨天的记录\r\n\r\n下雨的时候听不见鸟叫\r\npassword: hunter2hunter2\r\n".encode("gbk")})
    record = json.loads(fetch("/page/record?id=note:a.md")[1])
    assert record["source"] == ["# 雨天的记录", "", "下雨的时候听不见鸟叫", "password: ‹masked›"]


def test_ids_wikilinks_and_relative_links_lead_to_records():
    known = {"idea:a": "idea:a", "Bee": "idea:b", "wiki/c d.md": "idea:c"}
    html = render("`idea:a`, [[Bee|b]], [idea:a](../c%20d.md), idea:none and [gone](x.md)", known.get, "wiki/ideas")
    assert re.findall('data-node="(.*?)"', html) == ["idea:a", "idea:b", "idea:c"]
    assert html.count("href") == 3


def test_an_export_has_no_traces_unless_asked(write, memory, tmp_path):
    write(
        {
            "idea.md": "# Plan\n\nSee trace:review/2026-01-01_run01/001.\n",
            ".aris/traces/review/2026-01-01_run01/001-audit.response.md": "A blunt verdict on idea.md.\n",
        }
    )
    file = tmp_path / "memory.html"
    assert export_page(memory._workspace, file).traces_left_out == 1
    assert "blunt verdict" not in file.read_text("utf-8") and ".aris/traces" not in file.read_text("utf-8")
    assert str(memory.root) not in file.read_text("utf-8")
    export_page(memory._workspace, file, traces=True)
    assert "blunt verdict" in file.read_text("utf-8")


def test_where_no_service_can_run_explore_points_to_the_export(example, rmem, tmp_path):
    assert "--export" in rmem("explore", code=1).stderr
    assert rmem.json("explore", "--export", tmp_path / "a.html")["bytes"] == (tmp_path / "a.html").stat().st_size


def test_on_a_remote_machine_explore_prints_the_address_and_the_forwarding_line(example, service, rmem, monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "127.0.0.1 50000 127.0.0.1 2222")
    lines = rmem("explore", "leaves", "calls", "intact").stdout.splitlines()
    url = urlsplit(lines[0])
    assert url.port == control.status(str(example.resolve()))["port"] and url.fragment == "/graph?node=claim%3AC2"
    assert re.fullmatch(rf"ssh -N -L {url.port}:127.0.0.1:{url.port} -p 2222 \S*127.0.0.1", lines[-1])
    assert get(url.port, f"/?{url.query}")[0] == 200


def test_the_token_never_reaches_the_command_line_of_the_browser(example, server, page, monkeypatch):
    opened = []
    monkeypatch.setattr(opening.webbrowser, "open", opened.append)
    opening.open_browser(str(example), server.url)
    assert server.token not in opened[0]
    page.goto(opened[0], wait_until="commit")
    page.wait_for_selector(".card")
    assert page.url == server.url
