"""The folders of built wheels in the cache: who is using them, and which can go."""

import os
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path

from compat_matrix.system import locks
from compat_matrix.system.cache import Cache
from compat_matrix.system.files import remove, tree_size

_leases: dict[Path, ExitStack] = {}


class Builds:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self.folder = cache.root / "projects"

    def guard(self, key: str, *, wait: bool = True) -> AbstractContextManager[None]:
        """Held while a source's wheel is looked for, built or removed."""
        return self._cache.hold(f"project-{key}", wait=wait)

    def keep(self, build: Path) -> None:
        """Until this process ends, since any later stack may install it. Call it under the guard."""
        if build not in _leases:
            _leases[build] = ExitStack()
            _leases[build].enter_context(self._cache.lease(build.name))
        os.utime(build)

    def trim(self, size: float) -> None:
        """Remove the least recently used that nobody keeps, until the rest take no more than that."""
        builds = []
        for build in self._cache.entries(self.folder.name):
            with suppress(FileNotFoundError):
                builds.append((build.stat().st_mtime, tree_size(build), build))
        left = sum(taken for _, taken, _ in builds)
        for _, taken, build in sorted(builds):
            key = build.name.removeprefix("building-").partition("-")[0]
            with suppress(locks.Busy), self.guard(key, wait=False):
                if left >= size and not self._cache.in_use(build.name):
                    remove(build)
                    left -= taken
