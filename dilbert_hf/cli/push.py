"""`dilbert push`"""

import argparse
from pathlib import Path
from typing import Any

from dilbert_hf.cli.options import add_command, add_hub_flags


def register(commands: Any) -> None:
    parser = add_command(commands, "push", "Share a checkpoint and its card on the Hub.", run)
    parser.add_argument("folder", type=Path, metavar="DIR", help="a run's folder, or a stage's")
    parser.add_argument("repo_id", metavar="REPO_ID", help="such as my-name/my-model")
    add_hub_flags(parser)
    parser.add_argument("--dry-run", action="store_true", help="list the files and send nothing")


def run(args: argparse.Namespace) -> None:
    from dilbert_hf.hub.upload import files_to_share
    from dilbert_hf.workflows.runs import Sharing

    shared = files_to_share(args.folder, args.repo_id)
    if args.dry_run:
        for name, content in shared.items():
            print(
                f"{len(content) if isinstance(content, bytes) else content.stat().st_size:>14,}",
                name,
            )
    else:
        sharing = Sharing(repo_id=args.repo_id, private=args.private, revision=args.revision)
        print(sharing.push(args.folder))
