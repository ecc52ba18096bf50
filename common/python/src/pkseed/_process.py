"""Tells a forked child from its parent, whose connections and leased numbers it must not use."""
import os

Mark = tuple[int, int]

_forks = 0


def _count_fork() -> None:
    global _forks
    _forks += 1


def process_mark() -> Mark:
    """The count is for a process ID that comes round again. The ID is for a fork in C, which runs no hook."""
    return os.getpid(), _forks


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_count_fork)
