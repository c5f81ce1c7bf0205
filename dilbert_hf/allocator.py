"""When memory that is no longer used goes back to the system. Only glibc can be told."""

import ctypes
import gc
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h


def keep_freed_memory() -> None:
    """glibc hands large blocks back to the system, so each step would page them in again.

    This holds for the whole process, so only a command may set it, never a library call.
    """
    if libc := _glibc():
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)


def release_freed_memory() -> None:
    """Training, exporting and reading leave hundreds of megabytes that later work cannot reuse."""
    gc.collect()
    if libc := _glibc():
        libc.malloc_trim(0)


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
