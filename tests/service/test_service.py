import http.client
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from rmem_graph.service.address import read_address, service_file
from rmem_graph.service.client import Client

pytestmark = pytest.mark.usefixtures("service")


def pid(rmem):
    return rmem.json("service", "status")["pid"]


def test_the_first_question_starts_it_and_a_write_is_seen_at_once(example, write, rmem, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:9")
    assert rmem.json("service", "status") == {"running": False, "pid": None}
    served = rmem.json("ask", "faint calls")
    started, client = pid(rmem), Client(str(example))
    for number in range(20):
        write({"notes/new.md": f"Zebra{number} came by."})
        assert client.call("ask", question=f"zebra{number}")["hits"][0]["text"] == f"Zebra{number} came by."
    (example / "notes/new.md").unlink()
    assert pid(rmem) == started is not None
    assert "listens on port" in rmem("service", "logs").stdout
    assert rmem.json("doctor")["ok"]
    assert rmem("service", "stop").stdout == "Stopped.\n"
    assert rmem("service", "stop").stdout == "It was not running.\n"
    assert rmem.json("service", "stop")["running"] is False
    monkeypatch.setenv("RMEM_NO_SERVICE", "1")
    assert rmem.json("ask", "faint calls") == served


@pytest.mark.parametrize("fault", ["killed", "hung", "other build", "stale port"])
def test_a_faulty_service_is_replaced_unnoticed(example, rmem, fault):
    before = rmem.json("service", "start")["pid"]
    path = Path(service_file(str(example), "address.json"))
    address = json.loads(path.read_text())
    if fault == "other build":
        path.write_text(json.dumps(address | {"signature": "0.0.1"}))
    else:
        os.kill(before, signal.SIGSTOP if fault == "hung" else signal.SIGKILL)
    if fault == "stale port":  # the process id now belongs to something else, which must be left alone
        path.write_text(json.dumps(address | {"pid": os.getpid()}))
    done = rmem("ask", "faint calls")
    assert ("faint" in done.stdout, done.stderr) == (True, "")
    assert pid(rmem) not in (None, before)


def test_another_host_s_service_is_not_this_host_s(example, rmem, monkeypatch):
    rmem("service", "start")
    with monkeypatch.context() as patch:
        patch.setattr(socket, "gethostname", lambda: "another-node")
        assert read_address(str(example)) is None


def test_two_projects_have_a_service_each(example, tmp_path, rmem):
    (tmp_path / "second").mkdir()
    (tmp_path / "second" / "a.md").write_text("Faint stars.")
    second = type(rmem)(tmp_path / "second")
    try:
        assert [hit["path"] for hit in second.json("ask", "faint")["hits"]] == ["a.md"]
        assert rmem.json("service", "start")["pid"] != pid(second)
    finally:
        second("service", "stop")


def test_without_the_token_or_from_elsewhere_a_request_gets_nothing(example, rmem):
    rmem("service", "start")
    address = read_address(str(example))
    token = {"Authorization": f"Bearer {address.token}"}

    def post(headers, path="/api/list"):
        connection = http.client.HTTPConnection("127.0.0.1", address.port, timeout=30)
        connection.request("POST", path, b"{}", headers)
        response = connection.getresponse()
        return response.status, response.read()

    assert b"claim:C2" in post(token)[1]
    for headers in (
        {},
        {"Authorization": "Bearer wrong"},
        token | {"Host": "notes.example:80"},
        token | {"Origin": "http://notes.example"},
    ):
        assert post(headers) == (403, b"")
    assert post(token | {"Content-Length": "2000000"}) == (413, b"")
    for operation in ("meta.apply", "log.note", "graph._workspace", "root"):
        assert b"Unknown operation" in post(token, f"/api/{operation}")[1]
    assert os.stat(service_file(str(example), "address.json")).st_mode & 0o077 == 0


def test_forty_questions_succeed_during_a_re_index(real_model, example, rmem):
    rmem("service", "start")
    indexing = subprocess.Popen(rmem.line("index", "--rebuild"), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    asking = [
        subprocess.Popen(rmem.line("ask", f"faint calls {n}"), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        for n in range(40)
    ]
    assert all(b"faint" in process.communicate()[0].lower() for process in asking)
    assert [process.wait() for process in (indexing, *asking)] == [0] * 41
    assert rmem.json("ask", "rain")["vector_coverage"] == 1


def test_where_sockets_are_forbidden_commands_run_in_process(example, rmem):
    script = """
import sys
def forbid(event, _):
    if event in ("socket.bind", "socket.connect"):
        raise PermissionError(1, "Operation not permitted")
sys.addaudithook(forbid)
from rmem_graph.cli import main
main()
"""
    done = subprocess.run(
        [sys.executable, "-c", script, "-C", example, "ask", "faint calls"], capture_output=True, text=True
    )
    assert (done.returncode, "faint" in done.stdout, pid(rmem)) == (0, True, None)


def test_it_exits_when_idle(example, rmem, eventually, monkeypatch):
    monkeypatch.setenv("RMEM_IDLE_SECONDS", "3")
    assert rmem.json("service", "start")["running"]
    eventually(lambda: read_address(str(example)) is None)


@pytest.mark.parametrize("options", [[], ["--poll"]])
def test_the_watcher_follows_every_kind_of_change(example, write, rmem, eventually, options):
    pack = example / rmem.json("pack", "--budget", 30_000)["path"]

    def shows(text, present=True):
        eventually(lambda: pack.exists() and (text in pack.read_text("utf-8")) == present, seconds=15)

    watch = subprocess.Popen(rmem.line("watch", *options), stdout=subprocess.PIPE, text=True)
    try:
        eventually(lambda: read_address(str(example)))
        write({"research-wiki/ideas/.draft": "---\nstage: failed\n---\n# Zebra stripes"})
        (example / "research-wiki/ideas/.draft").rename(example / "research-wiki/ideas/zebra.md")
        shows("idea:zebra")
        (example / "research-wiki/ideas").rename(example / "ideas")
        shows("(ideas/zebra.md")
        shutil.move(example / "ideas", example.parent / "gone")
        shows("idea:zebra", present=False)
        pack.write_text("# Research Wiki Query Pack\n\n_Auto-generated. Do not edit._\n")
        shows("## Dead ends")
        written = pack.stat().st_mtime_ns
        time.sleep(1.5)
        assert pack.stat().st_mtime_ns == written  # its own output does not set it off again
        assert pid(rmem) == watch.pid
    finally:
        watch.terminate()
    assert ("polling" if options else "events") in watch.communicate()[0]
    assert watch.returncode == 0
