"""Measurements, each under a key made of everything that could change it."""

import os
import shutil
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from compat_matrix.execute.environments.contents import Shape
from compat_matrix.execute.inputs import Inputs
from compat_matrix.execute.measurement import Measurement
from compat_matrix.model.cell import Outcome
from compat_matrix.model.repro import Repro
from compat_matrix.system.cache import Cache
from compat_matrix.system.files import digest, file_digest, remove, write_record


@dataclass(frozen=True)
class Key:
    family: str  # everything but the packages
    versions: Mapping[str, str]

    @cached_property
    def exact(self) -> str:
        return digest(self.family, dict(self.versions))

    def only(self, packages: Collection[str]) -> str:
        """The same for all stacks of the family that agree on these packages."""
        return digest(self.family, "only", {name: self.versions.get(name) for name in packages})


def tree_digest(folder: Path) -> str:
    paths = sorted(folder.rglob("*"))
    return digest(folder.is_dir(), [(os.fsencode(p.relative_to(folder)), file_digest(p)) for p in paths])


class Store:
    def __init__(self, cache: Cache, fresh_since: float, inputs: Inputs) -> None:
        """Anything measured before `fresh_since` counts as absent."""
        self._cache = cache
        self._inputs = inputs
        self._fresh_since = fresh_since
        self._root = cache.root / "results"

    def _read(self, exact: str) -> Measurement | None:
        found = self._cache.read(self._root / "cells" / exact, Measurement)
        if found is None or found.at < self._fresh_since:
            return None
        return found if self._inputs.unchanged(found.inputs) else None

    def get(self, key: Key) -> Measurement | None:
        return self._read(key.exact)

    def put(self, key: Key, measurement: Measurement) -> None:
        if any(verdict.outcome is Outcome.ERROR for verdict in measurement.verdicts.values()):
            return
        write_record(self._root / "cells" / key.exact, measurement)
        relevant = sorted(key.versions.keys() - measurement.unnoticed.untouched.keys())
        write_record(self._root / "relevant" / key.family / digest(relevant), relevant)
        write_record(self._root / "stand-ins" / key.only(relevant), key.exact)

    def relevant(self, key: Key) -> list[list[str]]:
        """The sets of packages that have mattered to runs of this family, of those that this stack holds."""
        paths = sorted((self._root / "relevant" / key.family).glob("[!.]*"))
        found = (self._cache.read(path, list[str]) for path in paths)
        return [names for names in found if names is not None and key.versions.keys() >= set(names)]

    def stand_in(self, key: Key, shape: Callable[[str], Shape | None]) -> Measurement | None:
        """A run on another stack that cannot have told the two apart. `shape` is asked about this stack."""
        for names in self.relevant(key):
            exact = self._cache.read(self._root / "stand-ins" / key.only(names), str)
            found = self._read(exact) if exact else None
            if found and found.unnoticed.covers(found.versions, key.versions, shape):
                return found
        return None

    def is_confirmed(self, failure: str) -> bool:
        with suppress(FileNotFoundError):
            return (self._root / "confirmed" / failure).stat().st_mtime >= self._fresh_since
        return False

    def confirm(self, failure: str) -> None:
        write_record(self._root / "confirmed" / failure, True)

    def seconds(self, repro: Repro) -> float | None:
        """How long the repro last took, on any stack."""
        return self._cache.read(self._timing(repro), float)

    def put_seconds(self, repro: Repro, seconds: float) -> None:
        write_record(self._timing(repro), seconds)

    def _timing(self, repro: Repro) -> Path:
        """It outlasts an edit, and is not shared with another folder's bug.py."""
        return self._root / "seconds" / digest(repro.name, os.fsencode(repro.path))

    def written(self, key: Key) -> Path:
        """Where a writer's files are kept for its readers."""
        return self._root / "written" / key.exact

    def keep_written(self, key: Key, folder: Path) -> str:
        remove(self.written(key))
        shutil.copytree(folder, self.written(key), symlinks=True)
        return tree_digest(self.written(key))
