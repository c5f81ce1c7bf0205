"""Paths, pipes and gzip files as seekable bytes, and bytes as numbered lines of text."""

import codecs
import gzip
import io
import logging
import os
import re
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from dilbert_hf.data.errors import ReadError
from dilbert_hf.errors import DilbertError

logger = logging.getLogger(__name__)

STANDARD_INPUT = "-"
MAX_RECORD_LENGTH = 10_000_000  # characters

_BLOCK = 1 << 20
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16, whose mark it begins with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_BAD_BYTE = re.compile("[\udc80-\udcff]")
_UNREADABLE = re.compile("[\0\udc80-\udcff]")
_GOOD_LETTER = re.compile("[^\x00-\x7f\udc80-\udcff]")
_ANOTHER_SCRIPT = re.compile("[\udcc0-\udcff]{4}")  # Western words have no such run of accents
_XML_ENCODING = re.compile(rb"<\?xml[^>]*encoding=[\"'](?!(?i:utf))([\w-]+)")

DAMAGE = "\uffff"  # no character, so it can mark where a lenient reading met a bad byte


def max_unpacked_size(packed_size: int) -> int:
    """Reviews compress about fourfold, so only a hostile or broken file comes near this."""
    return max(256 * _BLOCK, 100 * packed_size)


@dataclass
class InputFile:
    name: str
    content: IO[bytes]
    stated_encoding: str | None = None
    is_lenient: bool = False  # whether `lines` marks bad bytes with DAMAGE, or stops at them

    @property
    def suffix(self) -> str:
        return Path(self.name.lower().removesuffix(".gz")).suffix

    @property
    def size(self) -> int:
        return self.content.seek(0, os.SEEK_END)

    def head(self, count: int) -> bytes:
        self.content.seek(0)
        return self.content.read(count)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line from the start, without its end. One reading at a time."""
        with self._text(self._encoding) as text:
            lines = iter(partial(text.readline, MAX_RECORD_LENGTH + 1), "")
            for number, line in enumerate(lines, start=1):
                if len(line) > MAX_RECORD_LENGTH:
                    raise self.error(number, f"longer than {MAX_RECORD_LENGTH:,} characters")
                if self.is_lenient:
                    line = _UNREADABLE.sub(DAMAGE, line)
                self._check(line, number)
                yield number, line.removesuffix("\n").removeprefix("\ufeff")

    def blocks(self, check: bool = True) -> Iterator[str]:
        """The text from the start, for formats whose lines mean nothing."""
        number = 1
        with self._text(self._encoding) as text:
            for index, block in enumerate(iter(partial(text.read, _BLOCK), "")):
                if check:
                    self._check(block, number)
                number += block.count("\n")
                yield block if index else block.removeprefix("\ufeff")

    def error(self, line: int, cause: str) -> DilbertError:
        return DilbertError(f"{self.name}, line {line}: {cause}")

    def _check(self, text: str, first_line: int) -> None:
        if not text.isascii() and (bad := _BAD_BYTE.search(text)):
            line = first_line + text.count("\n", 0, bad.start())
            raise ReadError(
                f"not valid {self._encoding}", f"line {line}", file=self.name, option="encoding"
            )
        if (position := text.find("\0")) >= 0:
            line = first_line + text.count("\n", 0, position)
            raise self.error(line, "holds a zero byte, so this is not a text file")

    @cached_property
    def _encoding(self) -> str:
        head = self.head(200)
        marked = (encoding for mark, encoding in _MARKS.items() if head.startswith(mark))
        if encoding := self.stated_encoding or next(marked, None):
            return encoding
        for zeros, encoding in ((head[1::2], "utf-16-le"), (head[::2], "utf-16-be")):
            if zeros.count(0) > 0.8 * len(zeros):
                return encoding
        if declared := _XML_ENCODING.match(head):
            return declared[1].decode()
        bad = good = 0
        with self._text("utf-8") as text:
            for block in iter(partial(text.read, _BLOCK), ""):
                if not block.isascii():
                    if _ANOTHER_SCRIPT.search(block):
                        return "utf-8"
                    bad += len(_BAD_BYTE.findall(block))
                    good += len(_GOOD_LETTER.findall(block))
        # Windows-1252 is valid UTF-8 only by chance. More than that is UTF-8 with damage.
        if bad > 4 * good and b"\0" not in head:
            logger.warning("%s: not UTF-8, so read as Windows-1252 (see --encoding).", self.name)
            return "cp1252"
        return "utf-8"

    @contextmanager
    def _text(self, encoding: str) -> Iterator[IO[str]]:
        self.content.seek(0)
        try:
            text = io.TextIOWrapper(self.content, encoding, errors="surrogateescape")
        except LookupError:
            raise DilbertError(f"{self.name}: there is no encoding {encoding!r}") from None
        try:
            yield text
        except UnicodeError as error:
            raise DilbertError(f"{self.name}: not valid {encoding}, or cut off") from error
        finally:
            if not self.content.closed:
                text.detach()


@contextmanager
def open_input(path: str | os.PathLike[str], encoding: str | None = None) -> Iterator[InputFile]:
    """Pipes and gzip files go through a temporary file, since formats are told by looking."""
    name = os.fspath(path)
    with ExitStack() as stack:
        content: IO[bytes]
        if name == STANDARD_INPUT:
            name, content = "standard input", sys.stdin.buffer
        else:
            try:
                content = stack.enter_context(open(name, "rb"))
            except OSError as error:
                raise DilbertError(f"{name}: {(error.strerror or 'unreadable').lower()}") from None
        if not content.seekable():
            pipe, content = content, stack.enter_context(TemporaryFile())
            shutil.copyfileobj(pipe, content)
        file = InputFile(name, content, encoding)
        if file.head(2) == b"\x1f\x8b":
            file = InputFile(name, _unpack(file, stack.enter_context(TemporaryFile())), encoding)
        yield file


def _unpack(packed: InputFile, target: IO[bytes]) -> IO[bytes]:
    limit = max_unpacked_size(packed.size)
    packed.content.seek(0)
    try:
        with gzip.open(packed.content) as stream:
            while block := stream.read(_BLOCK):
                if target.tell() + target.write(block) > limit:
                    raise DilbertError(f"{packed.name}: unpacks to over {limit // _BLOCK} MB")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise DilbertError(f"{packed.name}: a damaged gzip file: {error}") from error
    return target
