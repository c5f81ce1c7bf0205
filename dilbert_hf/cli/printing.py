"""What a command says of its result. What these functions return goes to standard output."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dilbert_hf.workflows.analyzing import Analysis
    from dilbert_hf.workflows.runs import Run
    from dilbert_hf.workflows.teaching import Taught

logger = logging.getLogger(__name__)

_CORRECTIONS_SHOWN = 15
_ROWS = {None: "terms", "with_sentiment": "with sentiment", "triplets": "term, opinion, sentiment"}


def analysis(result: "Analysis") -> str:
    logger.info("Open %s in a browser. Its findings:", result.report)
    return "\n".join(result.findings["sentences"])


def files(paths: Sequence[Path]) -> None:
    for path in paths:
        logger.info("Wrote %s.", path)


def run(result: "Run") -> str:
    logger.info("Saved in %s.", result.model)
    return "\n".join(filter(None, [scores(result.scores) if result.scores else "", result.hub_url]))


def folder(result: "Run") -> str:
    return "\n".join(filter(None, [str(result.model), run(result)]))


def scores(scores: dict[str, Any]) -> str:
    rows = {"all aspects": scores, "without category names": scores.get("without_category_names")}
    rows["with sentiment"] = scores.get("with_sentiment")
    rows["term, opinion, sentiment"] = scores.get("triplets")
    lines = [f"{'exact match (strict IOB2)':26}precision  recall      F1  support"]
    for name, row in rows.items():
        if row:
            precision, recall, f1 = (100 * row[key] for key in ("precision", "recall", "f1"))
            lines.append(f"{name:26}{precision:9.2f}{recall:8.2f}{f1:8.2f}{row['support']:9}")
    if "sentiment_accuracy" in scores:
        lines.append(f"sentiment accuracy on matched spans: {scores['sentiment_accuracy']:.2%}")
    if category := scores.get("category"):
        lines.append(
            "category accuracy on {support} true terms: {accuracy:.2%} (always the commonest: "
            "{commonest:.2%}; string matching: {string_match:.2%})".format(**category)
        )
    for kind in ("misses", "false_alarms"):
        if kind in scores:
            lines.append(f"\ncommonest {kind.replace('_', ' ')}")
            lines += [f"{count:6}  {term!r}" for term, count in scores[kind]]
    return "\n".join(lines)


def teaching(taught: "Taught") -> str:
    logger.info("Saved in %s.", taught.model)
    if not (taught.before and taught.after and taught.change_interval):
        return ""
    lines = [f"{'F1 on held-out labels':26}before   after  support"]
    for key, name in _ROWS.items():
        before, after = (s.get(key) if key else s for s in (taught.before, taught.after))
        if before and after:
            f1 = f"{100 * before['f1']:6.1f}{100 * after['f1']:8.1f}"
            lines.append(f"{name:26}{f1}{after['support']:9}")
    low, high = (100 * edge for edge in taught.change_interval)
    doubt = ", so it may be chance" if low <= 0 <= high else ""
    lines.append(f"The change for terms has a 95% interval of {low:+.1f} to {high:+.1f}{doubt}.")
    lines.append("It learnt from this domain's labels: do not compare it with label-free scores.")
    return "\n".join(lines)


def audit(scores: dict[str, Any]) -> str:
    from dilbert_hf.checking.estimates import AuditResult

    result = AuditResult.model_validate(scores)
    lines = [f"{result.sentences:,} of {result.population.sentences:,} sentences were marked."]
    for name, meaning, x in result.figures():
        interval = f"{x.right} of {x.of}; 95% interval {x.low:.0%} to {x.high:.0%}"
        lines.append(f"{name:10}{x.share:4.0%} {meaning} ({interval})")
    if moves := scores["category_corrections"]:
        lines.append("\nWrong categories, to mend in the categories file:")
        for move in moves[:_CORRECTIONS_SHOWN]:
            right = f", not {move['right']!r}" if move["right"] else ""
            lines.append(f"{move['count']:4}  {move['words']!r} went to {move['found']!r}{right}")
        if more := moves[_CORRECTIONS_SHOWN:]:
            lines.append(f"      and {len(more)} more")
    return "\n".join(lines)
