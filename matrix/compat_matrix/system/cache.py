"""The cache folder, which several runs may share."""

import os
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec
import platformdirs

from compat_matrix.system import locks
from compat_matrix.system.files import read_record, remove

T = TypeVar("T")

_MADE_HERE = re.compile(r"(?:[a-z]+-)?(?:[0-9a-f]{16}|[0-9a-f]{24})(?:-[\w.-]+)?")
_MOST_LEASES = 256


def default_root() -> Path:
    chosen = os.environ.get("COMPAT_MATRIX_CACHE")
    return (Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("compat-matrix")).resolve()


@dataclass(frozen=True)
class Cache:
    root: Path
    note: Callable[[str], None]  # tells the user of something that is not a result

    def read(self, path: Path, kind: type[T]) -> T | None:
        try:
            return read_record(path, kind)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (ValueError, msgspec.DecodeError, IsADirectoryError):
            remove(path)
            self.note(f"The cache entry {path.relative_to(self.root)} was damaged and is rebuilt.")
            return None

    def entries(self, folders: str) -> list[Path]:
        """What the harness made in the folders that match, going by the digest in each name.

        Nothing else may be counted or removed: the root can be a folder that holds the user's own things too.
        """
        return [path for path in self.root.glob(f"{folders}/*") if _MADE_HERE.fullmatch(path.name)]

    def lease(self, name: str) -> AbstractContextManager[None]:
        """Held by each user of an entry."""
        return self.hold(*(f"leases/{name}/{number}" for number in range(_MOST_LEASES)))

    def in_use(self, name: str) -> bool:
        return any(locks.is_held(path) for path in (self.root / "mutex" / "leases" / name).glob("*"))

    def hold(self, *names: str, wait: bool = True) -> AbstractContextManager[None]:
        """Hold any one of the named locks."""
        return locks.hold(*(self.root / "mutex" / name for name in names), wait=wait)
