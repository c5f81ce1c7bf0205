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

logger = logging.getLogger(__name__)

STANDARD_INPUT = "-"
MAX_RECORD_LENGTH = 10_000_000  # characters
TOO_LONG = f"longer than {MAX_RECORD_LENGTH:,} characters"
DAMAGE = "\uffff"  # no character, so it can mark where a lenient reading met a bad byte

_BLOCK = 1 << 20
# Code pages cannot be told apart on a few accents, so any other one has to be stated.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_XML_ENCODING = re.compile(rb"<\?xml[^>]*encoding=[\"'](?!(?i:utf))([\w-]+)")
_UNREADABLE = re.compile("[\0\udc80-\udcff]")
_GARBLED = re.compile("[\0\udc80-\udcff]|Ã[\xa0-¿]|â€|ðŸ|[À-ÿ]{4}")  # not Windows-1252 after all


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

    def lines(self, limit: int = MAX_RECORD_LENGTH) -> Iterator[tuple[int, str]]:
        """Each line from the start, without its end. One reading at a time."""
        with self._text() as text:
            for number, line in enumerate(iter(partial(text.readline, limit + 1), ""), start=1):
                if len(line := line.removesuffix("\n")) > limit:
                    raise self.error(number, f"longer than {limit:,} characters")
                if not line.isascii() or "\0" in line:
                    line = _UNREADABLE.sub(DAMAGE, line) if self.is_lenient else line
                    line = self._checked(line, number).removeprefix("\ufeff")
                yield number, line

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

    def _checked(self, text: str, first_line: int) -> str:
        is_guess = self._encoding == "cp1252" and not self.stated_encoding
        if not (bad := (_GARBLED if is_guess else _UNREADABLE).search(text)):
            return text
        line = first_line + text.count("\n", 0, bad.start())
        if bad[0] == "\0":
            raise self.error(line, "holds a zero byte, so this is not a text file")
        raise self.error(line, f"not valid {self._encoding}, or of mixed encodings", "encoding")

    @cached_property
    def _encoding(self) -> str:
        import chardet

        declared = _XML_ENCODING.match(self.head(200))
        if stated := self.stated_encoding or (declared and declared[1].decode()):
            return stated
        # ASCII lines say nothing, and a later line that disagrees is better reported than averaged.
        self.content.seek(0)
        lines = iter(partial(self.content.readline, _BLOCK), b"")
        sample = next((x for x in lines if not x.isascii() or x.count(0) > len(x) / 3), b"")
        sample = self.head(1000) if 0 in sample else sample  # UTF-16 has no lines of bytes
        found = chardet.detect(
            sample,
            max_bytes=2 * _BLOCK,
            include_encodings=_ENCODINGS,
            no_match_encoding="utf-8",
            compat_names=False,
        )["encoding"]
        if found == "cp1252":
            logger.warning("%s: not UTF-8, so read as Windows-1252.", self.name)
        return found or "utf-8"

    @contextmanager
    def _text(self) -> Iterator[IO[str]]:
        encoding = self._encoding
        self.content.seek(0)
        try:
            text = io.TextIOWrapper(self.content, encoding, errors="surrogateescape")
        except LookupError:
            raise ReadError(f"there is no encoding {encoding!r}", file=self.name) from None
        try:
            yield text
        except UnicodeError as error:
            cause = f"not a text file in {encoding}, or one that is cut off"
            raise ReadError(cause, file=self.name, option="encoding") from error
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
    try:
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
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ReadError("a damaged zip file, or one with a password", file=file.name) from error


def _gunzip(packed: InputFile, target: IO[bytes]) -> IO[bytes]:
    limit = max_unpacked_size(packed.size)
    packed.content.seek(0)
    try:
        with gzip.open(packed.content) as stream:
            while block := stream.read(_BLOCK):
                if target.tell() + target.write(block) > limit:
                    raise ReadError(f"unpacks to over {limit // _BLOCK} MB", file=packed.name)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ReadError(f"a damaged gzip file: {error}", file=packed.name) from error
    return target
