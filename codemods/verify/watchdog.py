"""Watching the probes from outside, for a hang and for their memory.

A probe that is stopped here writes its stack and ends; see probes/isolation.py.
"""

from collections import deque
from contextlib import suppress

import psutil

from codemods.verify.probes.isolation import HUNG, TOO_LARGE
from migrate.interpreter import WATCH_INTERVAL

_WANTS_TO_RUN = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
_BUSY_SHARE = 0.2
"""Of a core. Waiting processes use a little too, as they poll."""
_IDLE_SHARE = 0.9
_HEADROOM = 0.9
"""Memory goes on growing between two looks."""


class Watchdog:
    def __init__(self, memory: float, patience: float) -> None:
        self._memory = min(memory, psutil.virtual_memory().available) * _HEADROOM
        self._idle: deque[bool] = deque(maxlen=round(patience / WATCH_INTERVAL))
        self._cpu_seconds: dict[int, float] = {}

    def look(self, pid: int) -> None:
        with suppress(psutil.Error):  # one has just ended, which is progress
            root = psutil.Process(pid)
            family = [root, *root.children(recursive=True)]
            family = [one for one in family if one.status() != psutil.STATUS_ZOMBIE]
            waiting = {one.ppid() for one in family}
            probes = [one for one in family if one.pid not in waiting]
            if self._is_too_large(family):
                max(probes, key=lambda one: one.memory_info().rss).send_signal(TOO_LARGE)
            elif self._is_hung(family):
                self._idle.clear()
                for one in probes:
                    one.send_signal(HUNG)

    def _is_too_large(self, family: list[psutil.Process]) -> bool:
        if sum(one.memory_info().rss for one in family) < self._memory:
            return False
        # Forked processes share most of their pages. Counting those once is slow.
        sizes = (one.memory_full_info() for one in family)
        return sum(getattr(size, "pss", size.uss) for size in sizes) > self._memory

    def _is_hung(self, family: list[psutil.Process]) -> bool:
        """A process that a busy machine keeps waiting for a core is not idle."""
        before = self._cpu_seconds
        now = self._cpu_seconds = {one.pid: sum(one.cpu_times()[:2]) for one in family}
        if now.keys() != before.keys():
            self._idle.clear()
        used = sum(now.values()) - sum(before.values())
        wants_to_run = any(one.status() in _WANTS_TO_RUN for one in family)
        self._idle.append(used < _BUSY_SHARE * WATCH_INTERVAL and not wants_to_run)
        return sum(self._idle) >= _IDLE_SHARE * (self._idle.maxlen or 1)
