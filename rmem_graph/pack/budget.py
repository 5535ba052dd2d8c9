"""Fit sections of cited lines into a hard budget."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

_LETTERS = re.compile(r"[A-Za-z ]+")
_NARROW = re.compile(r"[\x00-\x7f]+")
_WORTH_A_CHARACTER = 0.34


def estimate_tokens(text: str) -> float:
    """Deliberately high: a third for a Latin letter or space, one for a digit or mark, two for anything else."""
    others = _LETTERS.sub("", text)
    return (len(text) - len(others)) * _WORTH_A_CHARACTER + len(others) + len(_NARROW.sub("", others))


@dataclass(frozen=True, slots=True)
class Budget:
    chars: int
    tokens: int | None = None

    def cost(self, text: str) -> float:
        """In characters. Costs that sum to `chars` or less keep both limits."""
        return max(len(text), math.ceil(estimate_tokens(text) * self.chars / self.tokens)) if self.tokens else len(text)


@dataclass(frozen=True, slots=True)
class Section:
    """Each item is its forms, shortest first. `command` shows the items that do not fit."""

    title: str
    items: Sequence[Sequence[str]]
    command: str


@dataclass(slots=True)
class Filling:
    """A section being filled: `forms[i]` is which form of item `i` is in."""

    name: str
    section: Section
    budget: Budget
    forms: list[int] = field(default_factory=list)
    spent: float = 0

    @property
    def left_out(self) -> int:
        return len(self.section.items) - len(self.forms)

    @property
    def text(self) -> str:
        lines = (f"{item[form]}\n" for item, form in zip(self.section.items, self.forms, strict=False))
        return f"\n## {self.section.title}\n{''.join(lines)}" if self.forms else ""

    def add(self, room: float, most: float = math.inf) -> float:
        """Take further items in their shortest form. Returns what they cost."""
        before = self.spent
        while self.left_out and len(self.forms) < most:
            heading = "" if self.forms else f"\n## {self.section.title}\n"
            cost = self.budget.cost(heading) + self.budget.cost(f"{self.section.items[len(self.forms)][0]}\n")
            if self.spent + cost - before > room:
                break
            self.forms.append(0)
            self.spent += cost
        return self.spent - before

    def lengthen(self, room: float, up_to: int) -> float:
        """Give each item its next form, round after round. Returns what that cost."""
        before = self.spent
        for form in range(1, up_to + 1):
            for index, item in enumerate(self.section.items[: len(self.forms)]):
                if self.forms[index] == form - 1 and form < len(item):
                    cost = self.budget.cost(f"{item[form]}\n") - self.budget.cost(f"{item[form - 1]}\n")
                    if self.spent + cost - before <= room:
                        self.forms[index] = form
                        self.spent += cost
        return self.spent - before


def share_out(fillings: Sequence[Filling], shares: dict[str, float], room: float) -> float:
    """Fill by share, passing on what a section does not need. Returns the room that is left."""
    total = sum(shares[filling.name] for filling in fillings) or 1
    whole = room + sum(filling.spent for filling in fillings)
    by_share = sorted(fillings, key=lambda filling: -shares[filling.name])
    for up_to, stretch in ((1, 1), (1, 1.5), (2, 1), (1, 2.5), (2, 2.5), (3, math.inf)):
        for filling in by_share:
            quota = whole * shares[filling.name] / total * stretch
            room -= filling.add(min(room, quota * 0.7 - filling.spent))
            room -= filling.lengthen(min(room, quota - filling.spent), up_to)
            room -= filling.add(min(room, quota - filling.spent))
    return room


def omissions(fillings: Sequence[Filling], *, brief: bool = False) -> str:
    """What was left out, and the commands that show it."""
    short = [filling for filling in fillings if filling.left_out]
    parts = [f"{item.section.title.lower()} {item.left_out} (`{item.section.command}`)" for item in short]
    if brief:
        parts = [f"{sum(item.left_out for item in short)} items (`rmem list`, or a larger `--budget`)"]
    return f"\nLeft out: {', '.join(parts)}.\n" if short else ""
