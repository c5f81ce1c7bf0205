"""Where this process stands among those that accelerate launched. Nothing here imports torch."""

import os


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def is_first_process() -> bool:
    """The one that reads, writes and prints."""
    return os.environ.get("RANK", "0") == "0"
