"""What measuring some jobs will cost on this machine, told before anything is installed."""

import math
import platform
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property

from packaging.requirements import Requirement
from packaging.version import Version

from compat_matrix.execute.cells import ResolvedJob
from compat_matrix.execute.environments.disk import Disk, NamedVersion, size_limit
from compat_matrix.model import packages
from compat_matrix.model.repro import Repro
from compat_matrix.model.requirements import minor_of, parse_requirement
from compat_matrix.model.stack import Stack
from compat_matrix.plan.costs import EarlierRuns
from compat_matrix.plan.model import Job
from compat_matrix.resolve.dates import allowed, allowed_among
from compat_matrix.resolve.index import Index
from compat_matrix.resolve.releases import Release
from compat_matrix.resolve.resolver import Lock, NotResolved, Resolver
from compat_matrix.system.errors import HarnessError, Uninstallable, UnsupportedPlatform, UsageError
from compat_matrix.system.limits import MIB
from compat_matrix.system.resources import show_size
from compat_matrix.system.text import count

# How much larger a wheel is once unpacked. TensorFlow's and NumPy's are between three and four times.
_UNPACKED = 4
_LONG_SECONDS = 60
_SLOW_RUN_SECONDS = 3  # A search often takes twenty runs.
_LARGE_DOWNLOAD = 100 * MIB
_MANY_UNTIMED = 50


@dataclass(frozen=True)
class Cost:
    cells: int = 0  # that are not known to be stored, skipped or uninstallable
    untimed_cells: int = 0  # of those, the ones whose repro has never run: they are not in `seconds`
    seconds: int = 0
    download_bytes: int = 0
    disk_bytes: int = 0
    unsized_releases: int = 0  # their size is not in the bytes, since the index does not tell it

    @property
    def is_large(self) -> bool:
        slow = self.seconds >= _LONG_SECONDS or self.untimed_cells >= _MANY_UNTIMED
        return slow or self.download_bytes >= _LARGE_DOWNLOAD

    def __str__(self) -> str:
        if not self.cells:
            return "Nothing needs to run."
        return f"To run: up to {count(self.cells, 'cell')}, {self._time()}. To download: {self._download()}."

    def _time(self) -> str:
        if self.untimed_cells > self.cells / 2:
            return "whose time is not known before a first run"
        untimed = f", not counting {self.untimed_cells:,} never timed" if self.untimed_cells else ""
        minutes = math.ceil(self.seconds / 60)
        return ("under a minute" if minutes <= 1 else f"in about {minutes:,} minutes") + untimed

    def _download(self) -> str:
        unsized = [f"{count(self.unsized_releases, 'release')} of unknown size"] * bool(self.unsized_releases)
        if not self.download_bytes:
            return f"{unsized[0]}, and any dependencies" if unsized else "nothing but missing dependencies"
        sized = f"about {show_size(self.download_bytes)}, which unpacks to {show_size(self.disk_bytes)}"
        limit = f". The cache keeps to {show_size(size_limit())}" if self.disk_bytes > size_limit() else ""
        return ", ".join([sized, *unsized, "and any dependencies"]) + limit


def outlook(seconds: float, runs_left: int | None, installed: Iterable[str]) -> str | None:
    """What the rest of a search may cost, going by one run of it. None where that is little."""
    told = []
    if seconds >= _SLOW_RUN_SECONDS:
        told.append(f"A run takes about {seconds:.0f} s, not counting downloads.")
        if runs_left is None:
            told.append("--budget can limit the runs.")
        else:
            minutes = count(math.ceil(seconds * runs_left / 60), "minute")
            told.append(f"The budget allows {runs_left} more, or about {minutes}.")
    sizes = {name: packages.sizes().get(name, 0) * MIB for name in installed}
    largest = max(sizes, key=sizes.__getitem__, default=None)
    if largest and sizes[largest] >= _LARGE_DOWNLOAD * _UNPACKED:
        packed, unpacked = show_size(sizes[largest] // _UNPACKED), show_size(sizes[largest])
        told.append(f"Each other release of {largest} is about {packed}, which unpacks to {unpacked}.")
        told.append(f"The cache keeps to {show_size(size_limit())}.")
    return " ".join(told) or None


@dataclass(frozen=True)
class Estimator:
    """It resolves nothing, so of a stack that has no stored lock only the requirements are seen."""

    index: Index
    resolver: Resolver
    disk: Disk
    is_stored: Callable[[ResolvedJob], bool]
    seconds_here: Callable[[Repro], float | None]
    cores: int

    @cached_property
    def _last_known(self) -> Callable[[str], dict[Version, Release]]:
        return cache(lambda name: {Version(one.version): one for one in self.index.last_known(name)})

    def cost(self, jobs: Sequence[Job], earlier: EarlierRuns) -> Cost:
        jobs = [job for job in jobs if not job.exclusion()]
        locks = self._locks(dict.fromkeys(job.stack for job in jobs), earlier)
        running = [job for job in jobs if job.stack in locks and not self._is_done(job, locks[job.stack])]
        repros = {job.repro.name: job.repro for job in running}
        usual = {name: self.seconds_here(repro) for name, repro in repros.items()}
        times = [usual[job.repro.name] or earlier.seconds(job) for job in running]
        held = self.disk.held()
        sizes: dict[NamedVersion, int | None] = {}
        for stack in dict.fromkeys(job.stack for job in running):
            sizes.update(self._downloads(stack, locks[stack], held))
        declared = {name: megabytes * MIB for name, megabytes in packages.sizes().items()}
        packed = [size or declared.get(name, 0) // _UNPACKED for (name, _), size in sizes.items()]
        unpacked = [(size or 0) * _UNPACKED or declared.get(name, 0) for (name, _), size in sizes.items()]
        return Cost(
            cells=len(running),
            untimed_cells=times.count(None),
            seconds=round(sum(filter(None, times)) / max(min(self.cores, len(running)), 1)),
            download_bytes=sum(packed),
            disk_bytes=sum(unpacked),
            unsized_releases=packed.count(0),
        )

    def _locks(self, stacks: Iterable[Stack], earlier: EarlierRuns) -> dict[Stack, Lock | None]:
        """None for a stack that is yet to be resolved. One that is known not to install is left out."""
        stored = self.resolver.stored_only()
        locks: dict[Stack, Lock | None] = {}
        for stack in stacks:
            try:
                locks[stack] = stored.lock(stack)
            except (Uninstallable, UnsupportedPlatform):
                continue
            except (NotResolved, HarnessError, UsageError):
                if not earlier.refused(stack):
                    locks[stack] = None
        return locks

    def _is_done(self, job: Job, lock: Lock | None) -> bool:
        if lock is None:
            return False
        resolved = ResolvedJob(job, lock)
        return resolved.obstacle() is not None or self.is_stored(resolved)

    def _downloads(
        self, stack: Stack, lock: Lock | None, held: set[NamedVersion]
    ) -> Iterator[tuple[NamedVersion, int | None]]:
        """The releases that the stack asks for, and the large ones of its lock, each with its file's size."""
        asked = [parse_requirement(text) for text in stack.requirements]
        asked = [requirement for requirement in asked if requirement.name not in stack.sources]
        python = minor_of(lock.python.version if lock else stack.python or platform.python_version())
        if lock is None:
            for requirement in asked:
                release = self._newest(requirement)
                named = requirement.name, release.version if release else str(requirement.specifier)
                if named not in held:
                    yield named, _size(release, python)
            return
        names = {requirement.name for requirement in asked} | packages.sizes().keys()
        for name, version in lock.versions.items():
            if name in names and name not in lock.local and (name, version) not in held:
                # With a lock, a run may need no index at all, and so must its estimate.
                yield (name, version), _size(self._last_known(name).get(Version(version)), python)

    def _newest(self, requirement: Requirement) -> Release | None:
        """What the index last said is good enough, and keeps a frozen plan off the network."""
        if fitting := allowed_among(self._last_known(requirement.name), requirement):
            return fitting[-1]
        with suppress(HarnessError, UsageError, IndexError):
            return allowed(self.index, requirement)[-1]
        return None


def _size(release: Release | None, python: str) -> int | None:
    files = (release.files_for(python) or release.files) if release else ()
    return max((file.size for file in files if file.size), default=None)
