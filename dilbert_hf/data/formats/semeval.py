"""SemEval 2014 and 2016 XML, and MAMS and OATS, which follow them."""

from dataclasses import replace
from functools import partial
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from dilbert_hf.data.errors import BadRecord
from dilbert_hf.data.files import MAX_RECORD_LENGTH, InputFile
from dilbert_hf.data.formats.common import (
    Parsed,
    ReadOptions,
    Records,
    checked_aspect,
    from_pairs,
    stated_sentiment,
)
from dilbert_hf.data.formats.lines import IMPLICIT, REWORDED
from dilbert_hf.errors import DilbertError

MAX_DEPTH = 100


class _Sentences:
    """A parser target that builds each `<sentence>` and nothing around it."""

    def __init__(self, file: InputFile) -> None:
        self.parser = DefusedXMLParser(target=self)
        self.finished: list[tuple[int, Element]] = []
        self._file = file
        self._builder: TreeBuilder | None = None
        self._depth = self._first_line = self._length = 0

    @property
    def line(self) -> int:
        return self.parser.parser.CurrentLineNumber

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self._file.error(self.line, f"nested more than {MAX_DEPTH} deep")
        if tag == "sentence":
            if self._builder is not None:
                raise self._file.error(self.line, "a <sentence> inside another")
            self._builder, self._first_line, self._length = TreeBuilder(), self.line, 0
        if self._builder is not None:
            self._builder.start(tag, attributes)

    def data(self, text: str) -> None:
        if self._builder is not None:
            self._length += len(text)
            if self._length > MAX_RECORD_LENGTH:
                raise self._file.error(self.line, f"longer than {MAX_RECORD_LENGTH:,} characters")
            self._builder.data(text)

    def end(self, tag: str) -> None:
        self._depth -= 1
        if self._builder is not None:
            element = self._builder.end(tag)
            if tag == "sentence":
                self.finished.append((self._first_line, element))
                self._builder = None


def read_semeval(file: InputFile, options: ReadOptions) -> Records:
    sentences = _Sentences(file)
    count = 0
    try:
        for index, block in enumerate(file.blocks()):
            sentences.parser.feed(block if index else block.lstrip())
            for line, element in sentences.finished:
                yield f"line {line}", partial(_parse, element, options)
            count += len(sentences.finished)
            sentences.finished.clear()
        sentences.parser.close()
    except DefusedXmlException:
        raise file.error(sentences.line, "declares entities, which are never expanded") from None
    except ParseError as error:
        raise file.error(error.position[0], f"bad XML: {str(error).partition(':')[0]}") from None
    if not count:
        raise DilbertError(f"{file.name}: has no <sentence>, so it is not SemEval XML")


def _parse(sentence: Element, options: ReadOptions) -> Parsed:
    if (element := sentence.find("text")) is None:
        raise BadRecord("the sentence has no <text>")
    text = "".join(element.itertext())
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
