"""Paths, pipes and archives as seekable bytes, and bytes as numbered lines of text."""

import gzip
import io
import logging
import os
import re
import shutil
import sys
import zipfile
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
TOO_LONG = f"longer than {MAX_RECORD_LENGTH:,} characters"
DAMAGE = "\uffff"  # no character, so it can mark where a lenient reading met a bad byte

_BLOCK = 1 << 20
_DETECTED_BYTES = 16 * _BLOCK
_ENCODINGS = """ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32
    cp932 cp949 gb18030 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256"""
_UNREADABLE = re.compile("[\0\udc80-\udcff]")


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

    def lines(
        self, limit: int = MAX_RECORD_LENGTH, ends: str = "\r\n"
    ) -> Iterator[tuple[int, str]]:
        """Each line from the start, stripped of `ends`. One reading at a time."""
        with self._text(newline="") as text:
            for number, line in enumerate(iter(partial(text.readline, limit + 2), ""), start=1):
                if len(line) > limit and len(line.rstrip("\r\n")) > limit:
                    raise self.error(number, f"longer than {limit:,} characters")
                if not line.isascii() or "\0" in line:
                    line = _UNREADABLE.sub(DAMAGE, line) if self.is_lenient else line
                    line = self._checked(line, number).removeprefix("\ufeff")
                yield number, line.rstrip(ends)

    def blocks(self, check: bool = True) -> Iterator[str]:
        """The text from the start, for formats whose lines mean nothing."""
        number = 1
        with self._text() as text:
            for index, block in enumerate(iter(partial(text.read, _BLOCK), "")):
                block = self._checked(block, number) if check else block
                number += block.count("\n")
                yield block if index else block.removeprefix("\ufeff")

    def error(self, line: int, cause: str, option: str | None = None) -> ReadError:
        return ReadError(cause, f"line {line}", file=self.name, option=option)

    @contextmanager
    def blaming(self, cause: str, *kinds: type[Exception]) -> Iterator[None]:
        """Words a library's errors as the fault of this file."""
        try:
            yield
        except DilbertError:
            raise
        except kinds as error:
            raise ReadError(cause, file=self.name) from error

    def _checked(self, text: str, first_line: int) -> str:
        if not (bad := _UNREADABLE.search(text)):
            return text
        line = first_line + text.count("\n", 0, bad.start())
        if bad[0] == "\0":
            raise self.error(line, "holds a zero byte, so this is not a text file")
        raise self.error(line, f"not valid {self._encoding}, or of mixed encodings", "encoding")

    @cached_property
    def _encoding(self) -> str:
        if self.stated_encoding:
            return self.stated_encoding
        import chardet

        found = chardet.detect(
            self.head(_DETECTED_BYTES),
            max_bytes=_DETECTED_BYTES,
            include_encodings=_ENCODINGS.split(),
            no_match_encoding="utf-8",
            compat_names=False,
        )["encoding"]
        if not (found := "utf-8" if found in (None, "ascii") else found).startswith("utf"):
            logger.warning("%s: not UTF-8, so read as %s; see --encoding.", self.name, found)
        return found

    @contextmanager
    def _text(self, newline: str | None = None) -> Iterator[IO[str]]:
        with self.blaming(f"there is no encoding {self._encoding!r}", LookupError):
            self.content.seek(0)
            text = io.TextIOWrapper(self.content, self._encoding, "surrogateescape", newline)
        try:
            cause = f"not a text file in {self._encoding}, or one that is cut off; see --encoding"
            with self.blaming(cause, UnicodeError):
                yield text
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
                raise ReadError((error.strerror or "unreadable").lower(), file=name) from None
        if not content.seekable():
            pipe, content = content, stack.enter_context(TemporaryFile())
            shutil.copyfileobj(pipe, content)
        file = InputFile(name, content, encoding)
        if file.head(2) == b"\x1f\x8b":
            file = InputFile(name, _gunzip(file, stack.enter_context(TemporaryFile())), encoding)
        yield file


def is_hidden(relative: Path) -> bool:
    """Also Office's lock files, and what macOS adds to an archive."""
    return any(part.startswith((".", "~$", "__MACOSX")) for part in relative.parts)


def unzipped(file: InputFile) -> Iterator[tuple[str, InputFile]]:
    """A zip's files, each with its name if there are several. Any other file is itself."""
    if file.head(4) != b"PK\x03\x04" or not (
        file.suffix == ".zip" or zipfile.is_zipfile(file.content)
    ):
        yield "", file
        return
    damage = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError
    with file.blaming("a damaged zip file, or one with a password", *damage):
        archive = zipfile.ZipFile(file.content)
        if (size := sum(x.file_size for x in archive.infolist())) > max_unpacked_size(file.size):
            raise ReadError(f"unpacks to {size >> 20} MB, past the limit", file=file.name)
        names = sorted(x for x in archive.namelist() if x[-1] != "/" and not is_hidden(Path(x)))
        if {"[Content_Types].xml", "mimetype"} & set(names):  # an office document
            yield "", file
            return
        for name in names:
            with TemporaryFile() as content:
                shutil.copyfileobj(archive.open(name), content)
                member = InputFile(f"{file.name}/{name}", content, file.stated_encoding)
                yield name * (len(names) > 1), member


def _gunzip(packed: InputFile, target: IO[bytes]) -> IO[bytes]:
    limit = max_unpacked_size(packed.size)
    packed.content.seek(0)
    damage = EOFError, gzip.BadGzipFile, zlib.error
    with packed.blaming("a damaged gzip file", *damage), gzip.open(packed.content) as stream:
        while block := stream.read(_BLOCK):
            if target.tell() + target.write(block) > limit:
                raise ReadError(f"unpacks to over {limit // _BLOCK} MB", file=packed.name)
    return target
