import pytest

from rmem_graph.errors import RmemError, UsageError
from rmem_graph.write import arxiv as arxiv_client

BIBTEX = r"""
@string{jw = "Journal of Weather"}
@article{a, title = {{Wind} \& Rain at 50% {\"U}ber $k$},
  author = {van der M{\"u}hle, Ada and {Forest Group} and others},
  journal = jw, year = 2023, doi = {10.1234/a\_b}, keywords = {wind, rain}}
@misc{a, title = "Frost Sensors", date = {2024-02-01}, eprint = {2401.00001v3}, eprinttype = {arxiv}}
@article{broken, title = {Never closed
@article{again, title = {Another Name}, doi = {https://doi.org/10.1234/A_B}}
@misc{untitled, note = {nothing}}
"""


def test_a_paper_page_has_the_helpers_shape(memory, read):
    change = memory.wiki.ingest_paper(title='On "Wind" and the Forest Floor', authors="A Grün-Ash, B Fen", year=2022)
    assert change.ids == ["paper:grnash2022_wind_forest_floor"]
    lines = read(change.records[0].path).splitlines()
    assert lines[3:12] == [
        'title: "On \\"Wind\\" and the Forest Floor"',
        'authors: ["A Grün-Ash", "B Fen"]',
        "year: 2022",
        'venue: "unknown"',
        "external_ids:",
        "  arxiv: null",
        "  doi: null",
        "  s2: null",
        "tags: []",
    ]
    headings = [line for line in lines if line.startswith("## ")]
    assert headings[0] == "## One-line thesis" and headings[-2:] == ["## Connections", "## Relevance to This Project"]
    assert len(headings) == 11 and "TODO" not in memory.show(change.ids[0]).text


def test_duplicates_are_caught_by_arxiv_id_doi_and_title(memory, arxiv):
    arxiv.titles = {"2401.00001": "Rain\n   Noise"}
    first = memory.wiki.ingest_paper(arxiv_id="https://arxiv.org/pdf/2401.00001v2.pdf", doi="10.1234/X")
    assert first.ids == ["paper:ridge2024_rain_noise"] and "Rain hides faint calls." in memory.show(first.ids[0]).text
    for same in ({"arxiv_id": "2401.00001"}, {"title": "Other", "doi": "doi:10.1234/x"}, {"title": "rain-noise!"}):
        again = memory.wiki.ingest_paper(**same)
        assert (again.ids, again.files) == (first.ids, [])
    assert len(arxiv.requests) == 1


def test_two_papers_with_one_slug_both_get_pages(memory):
    names = [memory.wiki.ingest_paper(title=f"Rain Noise Study {part}").ids[0] for part in ("One", "Two")]
    assert names == ["paper:unknown0000_rain_noise_study", "paper:unknown0000_rain_noise_study_2"]


def test_updating_a_paper_keeps_its_notes(root, memory):
    (record,) = memory.wiki.ingest_paper(title="Rain Noise", tags="a").records
    path = root / record.path
    path.write_text(path.read_text().replace("## Method\n_TODO._", "## Method\nMy reading."))
    memory.wiki.ingest_paper(
        title="Rain Noise", venue="V", tags="b", doi="10.1234/x", thesis="Loud", update_on_exist=True
    )
    page = memory.show("doi:10.1234/x")
    assert (page.fields["venue"], page.tags) == ("V", ["a", "b"]) and "My reading." in page.text and "Loud" in page.text


def test_a_batch_is_matched_by_id_and_survives_bad_ids(memory, arxiv):
    arxiv.titles = {f"2401.{number:05}": f"Paper number{number}" for number in range(12)} | {"math/0601001": "Old"}
    arxiv.malformed = {"nosuch/0601001"}
    change = memory.wiki.sync(arxiv_ids=[*list(arxiv.titles)[:12], "math.GT/0601001,2401.99999", "x", "nosuch/0601001"])
    assert len(change.ids) == 13 and len(change.notices) == 3 and "x" not in arxiv.requests[0]["ids"]
    assert {name: memory.show(f"arxiv:{name}").title for name in arxiv.titles} == arxiv.titles


def test_a_wrong_or_unknown_id_writes_nothing(memory, arxiv, notes):
    with pytest.raises(UsageError, match="not an arXiv id"):
        memory.wiki.ingest_paper(arxiv_id="2413.00001")
    with pytest.raises(RmemError, match=r"arXiv has no paper 2401\.00001"):
        memory.wiki.ingest_paper(arxiv_id="2401.00001")
    assert notes() == {} and len(arxiv.requests) == 1


def test_requests_are_paced_and_retried(memory, arxiv, monkeypatch):
    monkeypatch.setattr(arxiv_client, "PAUSE_SECONDS", 0.2)
    arxiv.titles, arxiv.replies = {"2401.00001": "Rain"}, [(429, "Rate exceeded."), (406, "")]
    arxiv.extra = "<arxiv:comment>Withdrawn by the authors</arxiv:comment>"
    change = memory.wiki.ingest_paper(arxiv_id="2401.00001")
    first, second, third = (request["at"] for request in arxiv.requests)
    assert second - first > 0.18 and third - second > 0.38
    assert change.records[0].title == "Rain" and "withdrawn" in change.notices[0]
    assert arxiv.requests[0]["headers"]["User-Agent"].startswith("rmem/") and arxiv.requests[0]["headers"]["Accept"]


@pytest.mark.parametrize("replies", [[(503, "")] * 3, [(200, "<html>")], [(200, "<html/>")]])
def test_ingestion_survives_without_metadata_and_fills_it_in_later(memory, arxiv, replies):
    arxiv.titles, arxiv.replies = {"2401.00001": "Rain"}, list(replies)
    first = memory.wiki.ingest_paper(arxiv_id="2401.00001", thesis="Loud")
    assert first.records[0].title == "arXiv:2401.00001" and "no metadata" in first.notices[0]
    page = memory.show(memory.wiki.sync(arxiv_ids="2401.00001").ids[0])
    assert (page.id, page.title, page.fields["year"]) == (first.ids[0], "Rain", "2024") and "Loud" in page.text


def test_bibtex_imports_what_it_can_and_says_what_it_skipped(tmp_path, rmem, memory, arxiv):
    (file := tmp_path / "library.bib").write_text(BIBTEX, "utf-8-sig")
    done = rmem("wiki", "sync", "--from-file", file)
    wind, frost = memory.show("doi:10.1234/a_b"), memory.show("arxiv:2401.00001")
    assert (wind.title, wind.tags) == ("Wind & Rain at 50% Über $k$", ["wind", "rain"])
    assert (wind.fields["authors"], wind.fields["venue"]) == (
        ["Ada van der Mühle", "Forest Group"],
        "Journal of Weather",
    )
    assert (frost.title, frost.fields["year"]) == ("Frost Sensors", "2024")
    assert len(memory.list(kind="paper").records) == 2 and not arxiv.requests
    assert ["is broken" in done.stderr, "has no title" in done.stderr, "same DOI" in done.stderr] == [True] * 3
    assert len(done.stderr.splitlines()) == 3


def test_sync_reads_ids_from_a_file(tmp_path, rmem, arxiv):
    arxiv.titles = {"2401.00001": "Rain", "2401.00002": "Wind"}
    (file := tmp_path / "ids.txt").write_bytes(b"# to read\r\n2401.00001  # good\r\n\r\n")
    assert len(rmem.json("wiki", "sync", "--from-file", file, "--arxiv-ids", "2401.00002")["ids"]) == 2
