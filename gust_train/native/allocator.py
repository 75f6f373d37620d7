"""Keeping the C library from handing memory back to the system between one batch and the next."""

from functools import cache


@cache
def keep_freed_memory() -> None:
    """Memory that was handed back costs a page fault for every 4 kB, which can double the time of a batch.

    glibc keeps up to twice the largest block that it has seen freed, counting blocks of up to 32 MB (mallopt(3),
    M_MMAP_THRESHOLD). This block is never touched, so elsewhere it costs nothing.
    """
    bytes(31 << 20)
