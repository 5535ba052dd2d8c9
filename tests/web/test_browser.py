"""The page, as a person uses it."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import combinations

import pytest
from playwright.sync_api import expect

from rmem_graph.web.export import export_page


def card(page, node):
    return page.locator(f'.card[data-node="{node}"]')


def nodes_of(locator):
    return locator.evaluate_all("all => all.map(element => element.dataset.node)")


def choose(page, key, value):
    page.locator(f".menu[data-key={key}] summary").click()
    page.locator(f'input[name={key}][value="{value}"]').click()
    page.keyboard.press("Escape")


def assert_nothing_overlaps(page):
    boxes = page.locator(".card .face, .label").evaluate_all("all => all.map(e => e.getBoundingClientRect().toJSON())")
    for a, b in combinations(boxes, 2):
        assert a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]


@pytest.fixture
def opened(example, server, page):
    page.goto(server.url)
    expect(card(page, "claim:C2")).to_be_visible()
    return page


def test_the_overview_is_readable_and_can_be_zoomed_and_panned(opened):
    assert_nothing_overlaps(opened)
    expect(card(opened, "claim:C2")).to_contain_text("refuted")
    assert {"supports", "invalidates", "inspired by"} <= set(opened.locator(".label").all_text_contents())
    wiki = ("paper", "gap", "idea", "exp", "claim")
    assert len({opened.locator(f'.card[data-node^="{kind}:"] .shape').first.get_attribute("d") for kind in wiki}) == 5
    before = card(opened, "gap:G1").bounding_box()
    opened.mouse.move(before["x"] + 50, before["y"] + 20)
    opened.mouse.down()
    opened.mouse.move(before["x"] + 150, before["y"] + 20, steps=3)
    opened.mouse.up()
    assert card(opened, "gap:G1").bounding_box()["x"] == pytest.approx(before["x"] + 100, abs=3)
    expect(opened.locator("#panel")).to_be_hidden()
    opened.get_by_label("Zoom in").click()
    assert card(opened, "gap:G1").bounding_box()["width"] > before["width"] * 1.2


def test_search_ranks_and_filters_like_ask_and_lights_up_the_hits(opened, server):
    opened.fill("#query", "why did the denoiser fail")
    expected = [hit.id for hit in server.memory.ask("why did the denoiser fail", limit=12).hits]
    expect(opened.locator(".card.hit")).to_have_count(len(expected))
    assert nodes_of(opened.locator(".hits .node-link")) == expected
    assert set(nodes_of(opened.locator(".card.hit"))) == set(expected)
    choose(opened, "kind", "decision")
    expected = [hit.id for hit in server.memory.ask("why did the denoiser fail", limit=12, kind="decision").hits]
    expect(opened.locator(".hits .node-link")).to_have_count(len(expected))
    assert nodes_of(opened.locator(".hits .node-link")) == expected


def test_a_click_focuses_a_record_which_can_be_expanded_linked_to_and_left(opened):
    card(opened, "claim:C4").click()
    panel = opened.locator("#panel")
    expect(panel.locator(".witness .side")).to_contain_text(["for2026-05-07", "against2026-05-19"])
    expect(panel.locator(".prose")).to_contain_text("Statement")
    panel.locator("#source summary").click()
    expect(panel.locator(".source > div").nth(2)).to_have_text("3node_id: claim:C4")
    expect(card(opened, "claim:C2")).to_have_count(0)
    shown = opened.locator(".card").count()
    card(opened, "exp:calibration-river").locator(".expander").click()
    expanded = opened.locator(".card").count()
    assert expanded > shown
    opened.reload()
    expect(opened.locator(".card.chosen")).to_have_attribute("data-node", "claim:C4")
    expect(opened.locator(".card")).to_have_count(expanded)
    opened.go_back()
    opened.go_back()
    expect(card(opened, "claim:C2")).to_be_visible()
    expect(panel).to_be_hidden()


def test_filters_narrow_the_graph(opened):
    choose(opened, "kind", "idea")
    choose(opened, "standing", "failed")
    assert set(nodes_of(opened.locator(".card"))) == {"idea:denoise-first", "idea:self-training", "idea:wake-gate"}
    opened.click("#clear")
    choose(opened, "type", "contradicts")
    expect(opened.locator(".card")).to_have_count(2)
    expect(opened.locator(".label")).to_have_text(["contradicts"])
    opened.fill("input[name=since]", "2030-01-01")
    expect(opened.locator("#caption")).to_contain_text("No record passes")


def test_the_page_follows_the_files_and_says_when_the_service_has_gone(opened, example, server):
    card(opened, "claim:C5").click()
    expect(card(opened, "claim:C5")).to_contain_text("untested")
    with (example / "research-wiki/claims/C5.md").open("a") as file:
        file.write("\nA line added meanwhile.\n")
    with (example / "research-wiki/graph/edges.jsonl").open("a") as file:
        file.write(json.dumps({"from": "exp:pcen", "to": "claim:C5", "type": "invalidates"}) + "\n")
    expect(card(opened, "claim:C5")).to_contain_text("refuted")
    expect(opened.locator("#panel .prose")).to_contain_text("A line added meanwhile.")
    (example / "research-wiki/claims/C5.md").unlink()
    expect(opened.locator("#panel")).to_contain_text("no record has the name")
    server.shutdown()
    server.server_close()
    expect(opened.locator("#alert")).to_contain_text("Run rmem explore")


def test_the_boards_show_claims_dead_ends_the_timeline_and_the_pack(opened, server):
    opened.get_by_role("link", name="Claims", exact=True).click()
    contested = opened.locator("article.claim").first
    expect(contested.locator(".for")).to_contain_text("Inland recall rose")
    expect(contested.locator(".against")).to_contain_text("River recall fell")
    opened.get_by_role("link", name="Dead ends").click()
    expect(opened.locator("#board article")).to_have_count(len(server.memory._workspace.snapshot().dead_ends))
    opened.get_by_role("link", name="Timeline").click()
    expect(opened.locator(".day").first).to_be_visible()
    days = opened.locator(".day time").all_text_contents()
    assert days == sorted(days, reverse=True)
    opened.get_by_role("link", name="Pack", exact=True).click()
    spent = server.memory.pack().spent["dead_ends"]
    expect(opened.locator(".budget tr", has_text="Dead ends")).to_contain_text(f"{spent:,}")


def test_everything_is_reached_by_keyboard(opened):
    keys = opened.keyboard
    keys.press("g")
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        keys.press(key)
    expect(opened.locator('.card.chosen[data-node^="idea:"]')).to_be_focused()
    keys.press("Escape")
    expect(opened.locator("#panel")).to_be_hidden()
    light = opened.evaluate("getComputedStyle(document.body).backgroundColor")
    keys.press("t")
    expect(opened.locator("body")).not_to_have_css("background-color", light)
    keys.press("/")
    keys.type("claim:C3")
    keys.press("Enter")
    expect(opened.locator(".hits li").first).to_contain_text("solar budget")
    keys.press("ArrowDown")
    keys.press("Enter")
    expect(opened.locator(".card.chosen")).to_have_attribute("data-node", "claim:C3")
    keys.press("3")
    expect(opened.locator("#board h1")).to_have_text("Dead ends")


def test_a_large_project_is_shown_a_neighbourhood_at_a_time(write, server, page):
    rows = [f"2026-01-01T10:00:00,r{n},H1,data,model {n},,," for n in range(5000)]
    header = "timestamp,experiment_id,hypothesis,dataset,model,metrics,notes,research_phase"
    write({"memory/experiments.csv": "\n".join([header, *rows]), "memory/project-overview.md": "# Aim\n\nH1: it works"})
    page.goto(f"{server.url}#/graph?node=overview:memory/project-overview.md")
    expect(page.locator("#caption")).to_contain_text("11 of 5,001 records")
    page.locator(".grow").click()
    expect(page.locator(".card")).to_have_count(21)
    assert_nothing_overlaps(page)


def test_an_empty_project_says_so_and_fills_in(write, server, page):
    page.goto(server.url)
    expect(page.locator("#caption")).to_contain_text("No notes yet")
    write({"first.md": "# First note\n\nSomething happened.\n"})
    expect(page.locator(".card")).to_contain_text("First note")


def test_the_exported_page_works_alone(example, memory, page, tmp_path):
    export_page(memory._workspace, file := tmp_path / "memory.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    page.fill("#query", "cicadas")
    page.locator('.hits [data-node="idea:self-training"]').click()
    expect(page.locator("#panel .prose")).to_contain_text("mistook cicadas")
    expect(page.locator(".card.chosen.hit")).to_have_attribute("data-node", "idea:self-training")
    assert requests == [file.as_uri()]


@pytest.fixture
def listener():
    """A loopback server for notes to point at, which records what it is asked for."""

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Recorder) as listener:
        listener.asked = []
        threading.Thread(target=listener.serve_forever, args=(0.02,), daemon=True).start()
        yield listener
        listener.shutdown()


@pytest.mark.parametrize("exported", [False, True])
def test_html_and_script_links_in_notes_run_nothing_and_load_nothing(write, server, page, listener, tmp_path, exported):
    url = f"http://127.0.0.1:{listener.server_port}"
    markup = f"</script><img src={url}/a onerror=window.ran=1><!--<script>"
    body = (
        f"<script>window.ran=1</script> <iframe src={url}/b></iframe> <style>@import '{url}/c';</style>\n\n"
        f"![picture]({url}/d) [run](javascript:window.ran=1) [run](JaVa&#83;cript:window.ran=1)"
        f" <javascript:window.ran=1> [run](data:text/html,x) [site]({url}/e) $script $data\n\n"
        "| a |\n|:-:|\n| marker |\n"
    )
    node, title = 'claim:"><b>x', json.dumps(markup)
    head = (
        f"---\nnode_id: {json.dumps(node)}\ntitle: {title}\ntags: [{title}]\ndate: 2026-01-01\nstatus: refuted\n---\n"
    )
    edges = [{"from": markup, "to": node, "type": name, "evidence": markup} for name in (markup, "invalidates")]
    edges.append({"from": node, "to": "__proto__", "type": "constructor"})
    write(
        {"research-wiki/claims/x.md": head + body, "research-wiki/graph/edges.jsonl": "\n".join(map(json.dumps, edges))}
    )
    export_page(server.memory._workspace, file := tmp_path / "memory.html")
    page.goto(file.as_uri() if exported else server.url)
    page.fill("#query", "marker")
    page.locator(".hits .node-link").click()
    expect(page.locator("#panel > h2")).to_have_text(markup)
    expect(page.locator("#panel .prose")).to_contain_text("<script>window.ran=1</script>")
    assert page.locator("#panel .prose a[href]").evaluate_all("all => all.map(a => a.href)") == [f"{url}/e"]
    for view in ("Claims", "Dead ends", "Timeline", "Pack"):
        page.get_by_role("link", name=view, exact=True).click()
        expect(page.locator("#board h1").first).to_have_text(view)
        expect(page.locator("#board")).to_contain_text("<img src=")
        expect(page.locator("body :is(img, iframe, style, link), #body script")).to_have_count(0)
    assert page.evaluate("window.ran") is None
    assert listener.asked == []
