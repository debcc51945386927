"""Keeping all that the harness puts on the disk within its limit."""

import threading
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from compat_matrix.execute.environments.cache import CachedEnvironment, EnvironmentCache, total_size
from compat_matrix.model import packages
from compat_matrix.resolve.sources.builds import Builds
from compat_matrix.resolve.uv_cache import Download, Downloads
from compat_matrix.system.cache import Cache
from compat_matrix.system.files import remove, tree_size
from compat_matrix.system.limits import MIB
from compat_matrix.system.resources import GIB, free_disk, show_size, size_setting

_DEFAULT_LIMIT = 10 * GIB
_KEEP_FREE = 3 * GIB
# The other folders hold many small files and grow slowly, so they are not added up for every environment.
_COUNT_AGAIN_SECONDS = 120
_SHARE = 0.2  # of the limit, for bytecode and again for builds

NamedVersion = tuple[str, str]


def size_limit() -> int:
    chosen = size_setting("COMPAT_MATRIX_CACHE_LIMIT")
    return _DEFAULT_LIMIT if chosen is None else chosen


@dataclass(frozen=True)
class Pruned:
    environments: int
    downloads: int
    left: int  # in bytes


class Disk:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self.environments = EnvironmentCache(cache)
        self._downloads = Downloads(cache)
        self._limit = size_limit()
        self._counted: tuple[float, dict[str, int]] | None = None
        self._guard = threading.Condition()
        self._installing: list[Mapping[str, str]] = []
        self._warned = False

    def sizes(self) -> dict[str, int]:
        """In bytes. A wheel that an environment is linked to counts with the environments."""
        loose = sum(download.size for _, download in _loose(self._downloads.by_last_use()))
        return {
            "environments": total_size(self.environments.environments()),
            "wheels": loose,
            **self._others(),
        }

    def held(self) -> set[NamedVersion]:
        """The releases that are known to need no download."""
        records = (environment.record for environment in self.environments.environments())
        installed = {(name, p.version) for record in records for name, p in record.packages.items()}
        return installed | {(d.name, d.version) for _, d in self._downloads.by_last_use()}

    @contextmanager
    def room_for(self, versions: Mapping[str, str]) -> Iterator[None]:
        """Around an installation. Room is made before for what is known to be large, after for the rest."""
        with self._guard:
            self._guard.wait_for(lambda: not self._on_its_way(versions))
            self._installing.append(versions)
            if versions.keys() & packages.sizes().keys():
                self._keep_to_limit()
        try:
            yield
        finally:
            with self._guard:
                self._installing.remove(versions)
                self._guard.notify_all()
        with self._guard:
            known = (download for _, download in self._downloads.by_last_use())
            self._downloads.touch([one for one in known if versions.get(one.name) == one.version])
            self._keep_to_limit()

    def _on_its_way(self, versions: Mapping[str, str]) -> bool:
        """Whether another installation may be downloading one of them. Each uv would get its own copy."""
        shared = {release for other in self._installing for release in other.items() & versions.items()}
        return bool(shared and shared - self.held())

    def _keep_to_limit(self) -> None:
        needed = {release for versions in self._installing for release in versions.items()}
        sizes = packages.sizes()
        large = {(name, version) for name, version in needed if name in sizes}
        incoming = sum(sizes[name] * MIB for name, _ in large - self.held()) if large else 0
        self.trim_made(self._limit)
        left = self.prune(max(self._limit - incoming, 0), keep=needed).left
        if self._limit and left > self._limit and not self._warned:
            self._warned = True
            self._cache.note(
                f"The cache holds {show_size(left)} that cannot go now, which is over its limit of "
                f"{show_size(self._limit)}. `compat-matrix cache` shows what, and a lower --jobs needs less."
            )

    def trim_made(self, limit: int) -> None:
        """Keep bytecode and builds, which are made again when needed, from crowding out the environments."""
        sizes, share = self._others(), limit * _SHARE
        if sizes["bytecode"] > share:
            for path in self._cache.entries("bytecode/*"):
                remove(path)
            self._counted = None
        if sizes["projects"] > share:
            Builds(self._cache).trim(share)
            self._counted = None

    def prune(self, limit: int, keep: Collection[NamedVersion] = ()) -> Pruned:
        """Remove the least recently used until all fits the limit and the disk has room."""
        environments = self.environments.without_unfinished()
        busy: list[CachedEnvironment] = []
        evicted = dropped = 0
        ledger = self._downloads.by_last_use()
        loose = _loose(ledger)
        while True:
            size = total_size([*busy, *environments]) + sum(one.size for _, one in loose)
            size += sum(self._others().values())
            excess = max(size - limit, min(_KEEP_FREE, size) - free_disk(self._cache.root))
            if limit and excess <= 0:
                break
            next_use = environments[0].last_used if environments else float("inf")
            older = [one for used, one in loose if used <= next_use and (one.name, one.version) not in keep]
            if older:
                tried = _enough(older, excess)
                dropped += self._downloads.drop(tried)
                ledger, loose = ([pair for pair in some if pair[1] not in tried] for some in (ledger, loose))
            elif not environments:
                break
            elif self.environments.evict((oldest := environments.pop(0)).key):
                evicted += 1
                freed = _loose([pair for pair in ledger if pair[1].name in oldest.record.packages])
                loose = sorted({*loose, *freed}, key=lambda pair: pair[0])
            else:
                busy.append(oldest)
        return Pruned(evicted, dropped, size)

    def _others(self) -> dict[str, int]:
        if self._counted is None or time.monotonic() - self._counted[0] > _COUNT_AGAIN_SECONDS:
            whole = {name: tree_size(self._cache.root / name) for name in ("results", "bytecode", "pythons")}
            # Likelier than those to be folders of the user's own as well.
            made = {name: sum(map(tree_size, self._cache.entries(name))) for name in ("projects", "git")}
            self._counted = time.monotonic(), whole | made
        return self._counted[1]


def _loose(ledger: list[tuple[float, Download]]) -> list[tuple[float, Download]]:
    return [(used, download) for used, download in ledger if not download.linked]


def _enough(downloads: list[Download], size: int) -> list[Download]:
    """The first ones, up to that size."""
    for number, download in enumerate(downloads, 1):
        size -= download.size
        if size <= 0:
            return downloads[:number]
    return downloads
