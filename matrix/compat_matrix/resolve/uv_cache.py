"""What the harness has brought into uv's cache, which it shares with the user's other work.

uv keeps no account of who asked for a wheel, so each of our commands notes the entries that it added. Only
those are ever removed.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec
from packaging.version import Version

from compat_matrix.model.requirements import normalise
from compat_matrix.resolve.uv_log import Log
from compat_matrix.system.cache import Cache
from compat_matrix.system.files import digest, is_linked, remove, tree_size, write_record

# A command that uses uv's cache holds any one of these, and a removal holds them all.
_SLOTS = tuple(f"installer-{number}" for number in range(16))
# Held on the way to a slot, so that a stream of commands cannot keep a removal waiting.
_GATE = "installer-gate"


class Download(msgspec.Struct, frozen=True):
    """An unpacked wheel, or a source distribution with what was built from it."""

    path: str
    name: str
    version: str
    size: int

    @property
    def linked(self) -> bool:
        """Whether some environment, ours or the user's, shares its files. Removing it would free nothing."""
        return is_linked(Path(self.path))


class Downloads:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._ledger = cache.root / "downloads"

    @contextmanager
    def using(self) -> Iterator[None]:
        with ExitStack() as held:
            with self._cache.hold(_GATE):
                held.enter_context(self._cache.hold(*_SLOTS))
            yield

    @contextmanager
    def alone(self) -> Iterator[None]:
        """While no command of ours uses uv's cache."""
        with ExitStack() as held:
            for name in (_GATE, *_SLOTS):
                held.enter_context(self._cache.hold(name))
            yield

    @contextmanager
    def noting(self, folder: Path, log: Log) -> Iterator[None]:
        """Around one command. An entry is ours if it is new, and the command says that it lacked it."""
        before = _entries(folder)
        try:
            yield
        finally:
            after = _entries(folder)
            new = (path for path in after - before if not self._entry(path).exists())
            # A source distribution's folder grows with each build, and each time that it is fetched again.
            sources = (path for path in after & before if path.startswith(str(folder / "sdists-")))
            for path in (*new, *(path for path in sources if self._entry(path).exists())):
                name, version = _release(Path(path))
                if log.lacked(name, version):
                    write_record(self._entry(path), Download(path, name, version, tree_size(Path(path))))

    def _entry(self, path: str) -> Path:
        return self._ledger / digest(os.fsencode(path))

    def by_last_use(self) -> list[tuple[float, Download]]:
        """Those that are still there, each with the time when an installation last needed it."""
        found = []
        for entry in self._cache.entries(self._ledger.name):
            with suppress(FileNotFoundError):
                download = self._cache.read(entry, Download)
                if download and os.path.isdir(download.path):
                    found.append((entry.stat().st_mtime, download))
                else:
                    remove(entry)
        return sorted(found, key=lambda pair: pair[0])

    def touch(self, downloads: Sequence[Download]) -> None:
        for download in downloads:
            with suppress(FileNotFoundError):
                os.utime(self._entry(download.path))

    def drop(self, downloads: Sequence[Download]) -> int:
        """Remove from uv's cache those that nothing is linked to by now. Returns how many went."""
        going = []
        with self.alone():
            for download in (one for one in downloads if not one.linked):
                # In one step, since uv would install from a folder that is half deleted.
                aside = Path(download.path).with_name(f".removed-{os.urandom(6).hex()}")
                going.append(msgspec.structs.replace(download, path=str(aside), name=""))
                write_record(self._entry(str(aside)), going[-1])
                with suppress(FileNotFoundError):
                    os.rename(download.path, aside)
                remove(self._entry(download.path))
        for download in going:
            remove(Path(download.path))
            remove(self._entry(download.path))
        return len(going)

    def forget(self, folder: Path, releases: Mapping[str, str]) -> None:
        """Make uv fetch these releases again. Their files stay, for the environments that are linked to them.

        `uv cache clean NAME` would take every release of the package, the user's too.
        """
        with self.alone():
            for name, version in releases.items():
                for place in ("wheels-*/*", "wheels-*/*/*", "sdists-*/pypi", "sdists-*/index/*"):
                    for pointer in folder.glob(f"{place}/{name}/*"):
                        if _is_for(pointer, Version(version)):
                            remove(pointer)


def _is_for(pointer: Path, version: Version) -> bool:
    """A wheel's is named like 1.0+cpu-py3-none-any.http, and a source distribution's like 1.0."""
    with suppress(ValueError):
        return Version(re.split("[-+]", pointer.name)[0]) == Version(version.public)
    return False


def _entries(folder: Path) -> set[str]:
    parents = [*folder.glob("archive-*"), *folder.glob("sdists-*/pypi/*"), *folder.glob("sdists-*/index/*/*")]
    found: set[str] = set()
    for parent in parents:
        with suppress(OSError):
            found.update(f"{parent}{os.sep}{name}" for name in os.listdir(parent) if not name.startswith("."))
    return found


def _release(entry: Path) -> tuple[str, str]:
    if not entry.parent.name.startswith("archive-"):
        return entry.parent.name, entry.name
    stem = next((path.stem for path in entry.glob("*.dist-info")), "")
    name, _, version = stem.rpartition("-")
    return normalise(name), version
