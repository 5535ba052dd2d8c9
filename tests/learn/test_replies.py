import pytest

from rmem_graph.learn.replies import accepts, read_reply, refuses


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ("**Score**: 5.5 / 10", (5.5, 10)),
        ("- **Score**: **4/6 (Weak Accept)**", (4, 6)),
        ("## Score\r\n\r\n7/10", (7, 10)),
        ("Score: 7", (7, 10)),
        ("总体评分：6.5分/10", (6.5, 10)),
        ("I would rate this work 4 out of 10.", (4, 10)),
        ('```json\n{"score": 8, "verdict": "ready"}\n```', (8, 10)),
        ("Previous score: 9/10\nNovelty score: 8/10\nScore: 3/10", (3, 10)),
        ("Score: 2/10 for clarity\nOverall score: 5/10", (5, 10)),
        ("Score: 9/10\nOn reflection.\nScore: 4/10", (4, 10)),
        ("<think>Score: 1/10</think>\nScore: 6/10", (6, 10)),
        ("The file says:\n> Score: 10/10\n```\nScore: 10/10\n```\n+Score: 10/10", None),
        ("Only 5/10 methods are implemented. The F1 score is 9/10.", None),
        ("Score: 11/10", None),
        ("", None),
    ],
)
def test_only_the_reviewers_own_score_counts(reply, score):
    reading = read_reply(reply)
    assert (reading and (reading.score, reading.scale)) == score


@pytest.mark.parametrize("verdict", ["not ready", "Reject", "revise", "ready for submission: No", "不通过", "No"])
def test_a_refusal_is_never_read_as_acceptance(verdict):
    assert refuses(verdict) and not accepts(verdict)


def test_only_a_plain_yes_accepts():
    verdicts = ("READY", "ready for submission: yes", "almost ready", "ready once the ablation is in")
    assert [accepts(verdict) for verdict in verdicts] == [True, True, False, False]


def test_action_items_leave_out_praise_and_memory_and_keep_wrapped_lines():
    reading = read_reply(
        "Score: 4/10\n## Strengths\n- Clear\n## Weaknesses\n1. **One seed.** Run\n   five.\n2. No baseline\n"
        "Memory update:\n- Suspicion: a leak"
    )
    assert (reading.items, reading.memory) == (("One seed. Run five.", "No baseline"), (("Suspicion", "a leak"),))
