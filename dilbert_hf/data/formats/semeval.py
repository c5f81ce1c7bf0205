"""SemEval 2014 and 2016 XML, and MAMS and OATS, which follow them."""

import re
from dataclasses import replace
from functools import partial
from itertools import chain
from types import SimpleNamespace
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, iterparse

from dilbert_hf.data.errors import BadRecord, ReadError
from dilbert_hf.data.files import MAX_RECORD_LENGTH, TOO_LONG, InputFile
from dilbert_hf.data.formats.common import Parsed, ReadOptions, Records
from dilbert_hf.data.formats.labels import checked_aspect, from_pairs, stated_sentiment
from dilbert_hf.data.formats.lines import IMPLICIT, REWORDED

MAX_DEPTH = 100

_LINE = " line"  # no attribute in a file can have this name
_DECLARED = re.compile(rb"<\?xml[^>]*encoding=[\"'](?!(?i:utf))([\w-]+)")


def read_semeval(file: InputFile, options: ReadOptions) -> Records:
    def element(tag: str, attributes: dict[str, str]) -> Element:
        return Element(tag, {**attributes, _LINE: str(parser.parser.CurrentLineNumber)})

    if not file.stated_encoding and (declared := _DECLARED.match(file.head(200))):
        file = replace(file, stated_encoding=declared[1].decode())
    parser = DefusedXMLParser(target=TreeBuilder(element_factory=element))
    blocks = file.blocks()
    blocks = chain([next(blocks, "").lstrip()], blocks)
    source: Any = SimpleNamespace(read=lambda _: next(blocks, ""))
    parents: list[Element] = []
    count = 0
    try:
        for event, node in iterparse(source, ("start", "end"), parser):
            if event == "start":
                parents.append(node)
                if len(parents) > MAX_DEPTH:
                    raise file.error(int(node.attrib[_LINE]), f"nested more than {MAX_DEPTH} deep")
            elif parents.pop().tag == "sentence":
                count += 1
                yield f"line {node.attrib[_LINE]}", partial(_parse, node, options)
            if event == "end" and parents and all(x.tag != "sentence" for x in parents):
                parents[-1].remove(node)  # so that memory stays flat
    except DefusedXmlException:
        line = parser.parser.CurrentLineNumber
        raise file.error(line, "declares entities, which are never expanded") from None
    except ParseError as error:
        raise file.error(error.position[0], f"bad XML: {ErrorString(error.code)}") from None
    if not count:
        raise ReadError("has no <sentence>, so it is not SemEval XML", file=file.name)


def _parse(sentence: Element, options: ReadOptions) -> Parsed:
    if (element := sentence.find("text")) is None:
        raise BadRecord("the sentence has no <text>")
    if sentence.find(".//sentence") is not None:
        raise BadRecord("a <sentence> inside another")
    if len(text := "".join(element.itertext())) > MAX_RECORD_LENGTH:
        raise BadRecord(TOO_LONG)
    labels = [*sentence.iter("aspectTerm"), *sentence.iter("Opinion")]
    pairs = []
    for label in labels:
        meaning: dict[str, Any] = {
            "sentiment": stated_sentiment(label.get("polarity")),
            "category": label.get("category"),
        }
        aspect = opinion = None
        if (term := label.get("term", label.get("target", "NULL"))) == "NULL":
            options.notes[IMPLICIT] += 1
        else:
            start, end = (label.get(edge, label.get(f"target_{edge}")) for edge in ("from", "to"))
            aspect = checked_aspect(text, term, start, end, options.notes, **meaning)
        if (words := label.get("opinion_phrase", "NULL")) != "NULL":
            start, end = (label.get(f"opinion_phrase_{edge}") for edge in ("from", "to"))
            try:
                opinion = checked_aspect(text, words, start, end, options.notes, **meaning)
            except BadRecord:  # OATS shortens some phrases
                options.notes[REWORDED] += 1
        pairs.append((aspect, opinion))
    parsed = replace(from_pairs(text, pairs), id=sentence.get("id", sentence.get("sid")))
    is_oats = "sid" in sentence.attrib or any("opinion_phrase" in x.attrib for x in labels)
    return parsed if is_oats else replace(parsed, opinions=None)
