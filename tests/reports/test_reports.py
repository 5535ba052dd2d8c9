"""Each report is computed from the records, and cites them."""

import pytest

from rmem_graph.errors import UsageError

REPORTS = ("status", "focus", "timeline", "summary", "review", "insights")


def said(report, title):
    return [f"{item.text} — {item.detail}" for part in report.sections if part.title == title for item in part.items]


@pytest.mark.parametrize("name", REPORTS)
def test_every_statement_cites_a_line_that_opens(memory, example, line_at, name):
    report = getattr(memory.report, name)(**({} if name in ("status", "focus") else {"since": "2026-01"}))
    items = [item for part in report.sections for item in part.items]
    assert items and all(line_at(item.path, item.line).strip() for item in items)
    assert all(line.endswith(")") for line in report.text.splitlines() if line.startswith("- "))


@pytest.mark.parametrize("name", [*REPORTS, "experiments", "lint", "bootstrap"])
def test_an_empty_project_gets_advice_and_stays_empty(memory, root, name):
    assert getattr(memory.report, name)().notices
    assert not list(root.iterdir())


def test_status_gives_the_objective_the_last_entry_the_phase_and_counts(memory, example):
    report = memory.report.status()
    for fact in ("solar-powered recorder", "paper-writing", "Prepare the dry-season trial", "Phase: infra"):
        assert fact in report.text
    assert report.counts["decision"] == len(memory.list(kind="decision").records)


def test_the_timeline_covers_two_weeks_and_dates_a_todo_by_when_it_was_done(memory, write, day):
    write(
        {
            "findings.md": f"## [{day(20)}] Old\nText.\n## [{day(3)}] New\nText.\n",
            "memory/todos.md": f"### {day(30)}\n- [x] Tidy up (completed: {day(1)} - all tidy)\n",
        }
    )
    report = memory.report.timeline()
    assert [part.title for part in report.sections] == [day(1), day(3)]
    assert "all tidy" in said(report, day(1))[0]
    assert [part.title for part in memory.report.timeline(since="30d", kind="finding").sections] == [day(3), day(20)]


@pytest.mark.parametrize("name", ["timeline", "review", "summary", "insights"])
def test_an_empty_period_says_when_the_last_activity_was_and_how_to_see_it(memory, write, day, name):
    write({"findings.md": f"## [{day(200)}] Long ago\nText.\n"})
    text = getattr(memory.report, name)(since="7d").text
    month = day(200)[:7]
    assert day(200) in text and "findings.md:1" in text and f"--since {month} --until {month}" in text
    assert getattr(memory.report, name)(since=month, until=month).counts == {"finding": 1}


def test_a_checkpoints_name_is_a_date(memory, example):
    days = [part.title for part in memory.report.timeline(since="rain-solved", until="field-candidate").sections]
    assert (days[-1], days[0]) == ("2026-04-16", "2026-06-10")
    assert [run.id for run in memory.report.experiments(until="rain-solved", limit=1).runs] == ["exp:run_0414b"]


def test_a_review_sets_setbacks_apart_and_each_format_differs(memory, example):
    report, weekly, monthly = (
        memory.report.review(since="2026-05", until="2026-05", format=style)
        for style in ("report", "weekly", "monthly")
    )
    assert any("Averaging scores" in line for line in said(report, "Setbacks"))
    assert not any("Averaging scores" in line for line in said(report, "Findings"))
    assert not said(report, "Next")
    assert len(weekly.text) < len(report.text) and len(said(monthly, "Week by week")) == 4


def test_the_summary_keeps_what_fell_out_of_the_findings_and_decisions(memory, example):
    report = memory.report.summary()
    (superseded,) = memory.list(kind="decision", standing="superseded").records
    assert not any(superseded.title in line for line in said(report, "Decisions"))
    assert not any("claim:C2" in line for line in said(report, "Findings"))
    assert any(line.startswith("[refuted]") for line in said(report, "Dead ends"))


def test_focus_follows_the_hours_the_energy_and_the_mode(memory, write):
    todos = (
        "[HIGH] [model] Implement the solver",
        "[model] Tune it",
        "[data] Label a batch",
        "[LOW] [x] Email the lab",
    )
    write({"memory/todos.md": "".join(f"- [ ] {todo}\n" for todo in todos)})

    def chosen(**options):
        report = memory.report.focus(**options)
        return [line.split()[0] for line in said(report, "Priority") + said(report, "Then")]

    assert chosen(hours=8) == ["Implement", "Label", "Tune", "Email"]
    assert chosen(hours=8, mode="deep") == ["Implement", "Tune"]
    assert chosen(hours=8, mode="quick")[0] == "Email"
    assert chosen(hours=1) == ["Tune"]
    assert "low-energy" in said(memory.report.focus(energy="low"), "Can wait")[0]


def test_insights_find_what_lingers_and_repeats(memory, write, wiki, day):
    wiki({"claim:C1": f"added: {day(9)}", "exp:a": ""}, f"exp:a invalidates claim:C1 {day(2)}")
    rows = "".join(f"{day(5)},r{number},cnn,tides,modeling\n" for number in range(3))
    write(
        {
            "memory/todos.md": f"### {day(40)}\n- [ ] Old task\n### {day(2)}\n- [ ] New task\n",
            "memory/decisions.md": f"## {day(5)} 10:00\n**Decision**: Go on\n\n**Rationale**: claim:C1 holds\n",
            "memory/experiments.csv": f"timestamp,experiment_id,model,dataset,research_phase\n{rows}",
        }
    )
    report = memory.report.insights()
    assert ["Old task" in line for line in said(report, "Old todos")] == [True]
    assert "claim:C1, which is now refuted" in said(report, "Decisions to revisit")[0]
    assert "3 runs, all with one spec" in said(report, "Repeated experiments")[0]
    assert "modeling: 3 of 3" in said(report, "Balance of phases")[0]


def test_runs_sort_best_first_however_their_numbers_are_written(memory, write):
    table = """
        timestamp;experiment_id;model;metrics;F1
        2026-01-01;a;cnn;{val_loss: 0.5, acc: 9%};0,7
        2026-01-02;b;cnn;{"val_loss": 0.25, "acc": "85%", "test": {"auc": 0.9}};0,65
        2026-01-03;c;svm;{"val_loss": NaN, "acc": "70 ± 2"};
        2026-01-04;d;svm;;
    """
    write({"memory/experiments.csv": table})

    def order(**options):
        return "".join(run.id[-1] for run in memory.report.experiments(**options).runs)

    assert [order(), order(sort="ACC"), order(sort="val_loss"), order(sort="f1")] == ["cba", "bca", "bac", "abc"]
    assert [order(sort="val_loss", ascending=False), order(where={"model": "svm"})] == ["abc", "c"]
    assert memory.report.experiments(metric="test.auc", sort="acc").metrics == ["acc", "test.auc"]
    with pytest.raises(UsageError, match="Did you mean val_loss"):
        order(sort="valloss")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("focus", {"hours": float("nan")}),
        ("focus", {"energy": "wild"}),
        ("review", {"format": "daily"}),
        ("timeline", {"since": "2026-05", "until": "2026-04"}),
        ("summary", {"since": "whenever"}),
        ("experiments", {"limit": 0}),
    ],
)
def test_a_wrong_argument_is_a_usage_error(memory, name, options):
    with pytest.raises(UsageError):
        getattr(memory.report, name)(**options)


def test_the_command_line_takes_research_memorys_spellings(rmem, example, day):
    report = rmem.json("report", "timeline", "--from", "2026-06-01", "--to", "2026-06-02")
    assert [part["title"] for part in report["sections"]] == ["2026-06-02"]
    assert rmem.json("report", "review", "--last-month")["since"] == day(30)
    assert "given twice" in rmem("report", "timeline", "--last", "7d", "--since", "2026", code=2).stderr
    assert rmem("report", "experiments", "--sort", "recall").stdout.splitlines()[1].startswith("exp:run_0304a")


def test_a_long_one_word_metric_is_cut_and_not_left_blank(rmem, write):
    write({"memory/experiments.csv": "experiment_id,model,metrics\na,cnn,best=runs/2026/cnn_pcen_final.ckpt"})
    assert "runs/2026/cnn_pcen" in rmem("report", "experiments").stdout
