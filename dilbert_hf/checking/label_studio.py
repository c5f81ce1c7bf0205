"""Reviews as tasks of Label Studio, with what was found as predictions, and its config."""

from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dilbert_hf.data.records import SENTIMENTS, Aspect, Opinion, Review
from dilbert_hf.text.words import encodable

_TEXT, _CONTROL = "text", "label"
# Positive, negative and neutral. Terms are the stronger colours.
_COLORS = {"Term": ("#1b7f4b", "#c62828", "#546e7a"), "Opinion": ("#4fc3f7", "#ffa726", "#ba68c8")}


def labeling_config(reviews: Sequence[Review]) -> str:
    """It asks for what the tagger gives, in names that `read_reviews` knows."""
    has_opinions = any(review.opinions is not None for review in reviews)
    has_sentiment = has_opinions or any(a.sentiment for r in reviews for a in r.aspects)
    advice = "Mark every term, remove wrong ones, and submit."
    if has_opinions:
        advice += " Join each opinion to the term that it judges, if that is named."
    view = Element("View")
    SubElement(view, "Header", value=advice, size="5")
    labels = SubElement(view, "Labels", name=_CONTROL, toName=_TEXT)
    for role in ["Term", *["Opinion"] * has_opinions]:
        for sentiment, color in zip(
            SENTIMENTS * has_sentiment or [None], _COLORS[role], strict=False
        ):
            SubElement(labels, "Label", value=_label(role, sentiment), background=color)
    SubElement(view, "Text", name=_TEXT, value=f"${_TEXT}", granularity="word")
    indent(view)
    return tostring(view, encoding="unicode") + "\n"


def task_of(review: Review) -> dict[str, Any]:
    # A table would read \r\n back as one character, which would move the offsets.
    text = encodable(review.text).replace("\r\n", " \n")

    def region(role: str, mark: Aspect | Opinion) -> dict[str, Any]:
        value = {"start": mark.start, "end": mark.end, "text": text[mark.start : mark.end]}
        return {
            "id": f"{role.lower()}-{mark.start}-{mark.end}",
            "from_name": _CONTROL,
            "to_name": _TEXT,
            "type": "labels",
            "value": value | {"labels": [_label(role, mark.sentiment)]},
        }

    terms = [region("Term", aspect) for aspect in review.aspects]
    opinions = [region("Opinion", opinion) for opinion in review.opinions or ()]
    links = [
        {"type": "relation", "from_id": words["id"], "to_id": terms[o.aspect]["id"]}
        | {"direction": "right"}
        for words, o in zip(opinions, review.opinions or (), strict=True)
        if o.aspect is not None
    ]
    regions = {x["id"]: x for x in [*terms, *opinions]}  # words that judge two terms are one region
    return {
        "data": {_TEXT: text, "source_id": encodable(str(review.id))},
        "predictions": [{"model_version": "dilbert_hf", "result": [*regions.values(), *links]}],
    }


def _label(role: str, sentiment: str | None) -> str:
    return f"{role} {sentiment}" if sentiment else role
