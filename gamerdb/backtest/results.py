"""What a backtest found, and the same in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gamerdb.text import count

BASELINES = ("bigram", "baseline")
_FEWEST_STEPS = 30
_MARGIN = 0.01
_MOST_FALSE_WARNINGS = 0.1


@dataclass(frozen=True)
class Score:
    """Shares from 0 to 1. None where the memory has no step of the kind."""

    lacks: str
    """What the memory was without: the episode's whole `task` and customer, or only the `episode`."""
    method: str
    first_choice: float | None
    """Of all calls: the first suggestion was the whole call."""
    top3_hits: float | None
    """Of sound calls, which have no error and are in successful episodes: it was among the first three."""
    suggested: float | None
    """Of all calls: the prompt suggested one."""
    precision: float | None
    """Of those: it was the call made."""
    error_auc: float | None
    """The chance that a call that errored had a higher risk than one that did not."""
    errors_warned: float | None
    false_warnings: float | None
    """Of sound calls."""
    true_warnings: float | None
    """Of the other calls: errors, and those of failed episodes."""
    coverage: float | None
    """Of all calls: something was suggested or warned against."""
    calls_saved: float | None
    """Of all steps: autopilot would have acted without the model."""
    saved_wrongly: float | None
    """Of those: the agent did something else."""
    too_early: float | None
    """Of the prompt's suggestions: the agent spoke to the user instead."""
    miscalibration: float | None
    """The mean gap between the first suggestion's confidence and how often it was right."""


@dataclass(frozen=True)
class LessonScore:
    memory: str
    """It held the `earlier` episodes, or those of `other tasks`."""
    errors: int
    """Real ones."""
    failing_checks: int
    """Those of them that are runs of tests or linters, which get no lesson."""
    warned_before: float | None
    met_with_lesson: float | None
    fix_was_used: float | None
    """Of the errors that were told a fix and were then mended."""
    false_warnings: float | None
    """Of the calls that worked."""


@dataclass(frozen=True)
class Backtest:
    episodes: int
    steps: int
    """The tool calls that were scored. Messages to the user are replayed, but not scored."""
    scores: list[Score]
    verdict: str
    lessons: list[LessonScore]


def verdict(steps: int, scores: Sequence[Score]) -> str:
    if steps < _FEWEST_STEPS:
        return f"With {count(steps, 'step')} to replay, it is too early to say whether this memory would have helped."
    found = {(score.lacks, score.method): score for score in scores}
    own = [score for score in scores if score.method == "situated"]
    lines = [f"This memory would have helped{'' if any(map(_helps, own)) else ' little'}:"]
    for lacks, name in (("task", "new"), ("episode", "repeated")):
        if score := found.get((lacks, "situated")):
            rivals = [found[lacks, method] for method in BASELINES]
            lines.append(
                f"On {name} tasks it {', '.join(_facts(score)) or 'had nothing to say'}. {_comparison(score, rivals)}"
            )
        elif lacks == "episode":
            lines.append("No task was repeated.")
    return "\n".join(lines)


def _helps(score: Score) -> bool:
    false = score.false_warnings or 0
    warns = (score.errors_warned or 0) >= max(0.2, 3 * false)
    return false <= _MOST_FALSE_WARNINGS and (warns or (score.top3_hits or 0) >= 0.3)


def _facts(score: Score) -> Iterator[str]:
    for text, share in (
        ("named the whole next call first {:.0%} of the time", score.first_choice),
        ("warned against {:.0%} of the errors", score.errors_warned),
        ("and against {:.1%} of the sound calls", score.false_warnings),
    ):
        if share is not None:
            yield text.format(share)


def _comparison(score: Score, rivals: Sequence[Score]) -> str:
    """Against the better baseline at each job."""
    findings = []
    for job, measure in (("suggesting", "top3_hits"), ("telling errors", "error_auc")):
        if (own := getattr(score, measure)) is not None:
            best = max(getattr(rival, measure) for rival in rivals)
            how = "beats" if own > best + _MARGIN else "is behind" if own < best - _MARGIN else "is level with"
            findings.append(f"{how} the baselines at {job} ({own:.0%} against {best:.0%})")
    return f"It {', and '.join(findings)}." if findings else ""
