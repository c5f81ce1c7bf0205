"""`dilbert extract`"""

import argparse
import json
import logging
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from dilbert_hf import __version__
from dilbert_hf.cli.options import (
    CATEGORIES_HELP,
    add_command,
    add_inference_flags,
    add_model_argument,
)
from dilbert_hf.cli.reading import add_keep_flag, add_reading_flags, read_options
from dilbert_hf.data.categories import Scheme, is_yaml, read_scheme
from dilbert_hf.data.reading import OnBadRecord, read
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction import tables
from dilbert_hf.extraction.chunks import Work, chunks, without_repeats
from dilbert_hf.writing import check_distinct, replacing

logger = logging.getLogger(__name__)

_PACE_IN_A_LOG = {"delay": 60, "mininterval": 60, "maxinterval": 60}  # in seconds


def register(commands: Any) -> None:
    parser = add_command(commands, "extract", "Find the aspects in reviews.", run)
    add_model_argument(parser)
    parser.add_argument("file", metavar="FILE", help="a file, a folder, or - for standard input")
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help="write here, resumably; a .csv, .tsv or .parquet has a row for each mention",
    )
    parser.add_argument(
        "--rejects", type=Path, metavar="FILE", help="list bad rows here, and do not stop at them"
    )
    parser.add_argument("--categories", help=f"{CATEGORIES_HELP}, in place of the tagger's own")
    add_keep_flag(parser)
    add_inference_flags(parser)
    add_reading_flags(parser)


def run(args: argparse.Namespace) -> None:
    _check_destinations(args)
    scheme = None if args.categories is None else read_scheme(args.categories)
    if os.environ.get("RANK", "0") != "0":
        from dilbert_hf.workflows.sharding import follow

        follow(_tagging(args, scheme))
        return
    with ExitStack() as stack:
        on_bad_record = stack.enter_context(_rejects(args.rejects)) if args.rejects else None
        reviews = read(args.file, replace(read_options(args), labels="ignore"), on_bad_record)
        first = list(islice(reviews, 1))  # a wrong file is reported before the slow imports

        from tqdm import tqdm

        from dilbert_hf.extraction.bulk import extract_to_file
        from dilbert_hf.fingerprints import fingerprint, identify

        work = _tagging(args, scheme)
        if _is_launched():
            from dilbert_hf.workflows.sharding import leading

            work = stack.enter_context(leading(work))
        work = partial(without_repeats, work)
        quiet = args.output is None and (sys.stdout.isatty() or not sys.stderr.isatty())
        pace: dict[str, Any] = {} if sys.stderr.isatty() else _PACE_IN_A_LOG
        progress = tqdm(chain(first, reviews), unit=" reviews", disable=quiet, **pace)
        stack.enter_context(progress)
        lines = (review.to_json_line() for chunk in work(chunks(progress)) for review in chunk)
        if args.output is None:
            sys.stdout.buffer.writelines(lines)
        elif args.output.exists() and not args.output.is_file():  # a pipe or a device
            with args.output.open("wb") as stream:
                stream.writelines(lines)
        else:
            identity = f"{identify(args.model)} {args.backend} {args.mentions} {__version__}"
            identity += f" {fingerprint(scheme.to_dict())}" if scheme else ""
            extract_to_file(work, identity, progress, args.output.resolve())


def _is_launched() -> bool:
    return os.environ.get("WORLD_SIZE", "1") != "1"


def _tagging(args: argparse.Namespace, scheme: Scheme | None) -> Work:
    from dilbert_hf.extraction.extractor import AspectExtractor, work_of

    device = args.device
    if _is_launched():
        from dilbert_hf.training.processes import process_state

        own = process_state().device
        device = device or (str(own) if args.backend == "torch" else None)
    extractor = AspectExtractor.from_pretrained(
        args.model, device=device, backend=args.backend, mentions=args.mentions, categories=scheme
    )
    return work_of(extractor, args.batch_size)


def _check_destinations(args: argparse.Namespace) -> None:
    suffix = args.output.suffix.lower() if args.output else ""
    if suffix in (".xlsx", ".gz"):
        raise DilbertError(f"{args.output}: name it .jsonl, .csv, .tsv or .parquet")
    if suffix in tables.SUFFIXES and args.output.exists() and not args.output.is_file():
        raise DilbertError(f"{args.output}: a table needs an ordinary file")
    check_distinct([args.file, *filter(is_yaml, [args.categories])], [args.output, args.rejects])


@contextmanager
def _rejects(path: Path) -> Iterator[OnBadRecord]:
    count = 0

    def reject(file: str, place: str, cause: str) -> None:
        nonlocal count
        count += 1
        print(json.dumps({"file": file, "place": place, "cause": cause}), file=listing)

    with TemporaryFile("w+") as listing:  # a failed run leaves an earlier list as it was
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise DilbertError(f"{path}: cannot be written")
        yield reject
        listing.seek(0)
        with replacing(path) as draft, draft.open("w") as kept:
            shutil.copyfileobj(listing, kept)
    if count:
        logger.warning("%s: lists %d bad rows, which are not in the output.", path, count)
