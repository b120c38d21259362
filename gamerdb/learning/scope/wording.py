"""A lesson as a sentence or two."""

from collections.abc import Sequence

from gamerdb.learning.scope.conditions import Condition
from gamerdb.learning.scope.fixes import Fix
from gamerdb.text import count, quote


def lesson_text(
    subject: str, error: str, owners: int, noun: str, conditions: Sequence[Condition], fix: Fix | None
) -> str:
    """`noun` is what the owners are: customers, sessions or tasks."""
    saying = f": {quote(error)}" if error else ""
    if not conditions:
        text = f"{subject} sometimes fails here{saying} ({count(owners, noun)})."
    elif not conditions[0].clauses:
        text = f"{subject} fails here{saying} ({count(owners, noun)})."
    else:
        first, *others = conditions
        text = f"{subject} fails when {first}{saying} ({_evidence(first, noun)})."
        text += "".join(f" It also does when {each} ({_evidence(each, noun)})." for each in others)
    return f"{text} {fix.sentence} ({fix.owners})." if fix else text


def _evidence(condition: Condition, noun: str) -> str:
    if condition.worked:
        return f"{condition.failed} of {count(condition.failed + condition.worked, noun)}"
    return f"{count(condition.failed, noun)}, every time"
