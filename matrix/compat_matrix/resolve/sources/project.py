"""A checkout, a commit or a wheel file as a wheel in the cache, built once for each state of its source."""

import os
import re
import shutil
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import tomli
from packaging.specifiers import SpecifierSet

from compat_matrix.model.sources import Buildable, Checkout, GitRevision, WheelFile
from compat_matrix.resolve.releases import wheel_file
from compat_matrix.resolve.sources.builds import Builds
from compat_matrix.resolve.sources.checkout import copy_checkout, head_of, surrounding_folder, tracked_files
from compat_matrix.resolve.sources.git import GitFailed, Repository, git
from compat_matrix.resolve.sources.wheel import Wheel
from compat_matrix.resolve.uv import Python, Uv
from compat_matrix.system.activity import doing
from compat_matrix.system.cache import Cache
from compat_matrix.system.errors import Uninstallable, UsageError
from compat_matrix.system.files import digest, file_digest, remove
from compat_matrix.system.once import Once
from compat_matrix.system.scratch import scratch
from compat_matrix.system.text import decode

_NOT_SOURCE = re.compile(r"__pycache__|node_modules|.*\.egg-info|\.(git|hg|nox|tox|hypothesis|\w+_cache)")
_NOT_SOURCE_AT_TOP = re.compile(
    r"build|dist|matrix\.(toml|lock\.json|results\.\w+)|noxfile\.py|\.coverage|\.github"
)
# Code counts even where git ignores it, except the version file that the build itself writes.
_GENERATED_CODE = re.compile(r"(?!_*version_*\.py).*\.(py|pyx|pxd|c|cc|cpp|h|rs)")
# An environment, a cache, or one of our report folders.
_MARKERS = (("pyvenv.cfg",), ("conda-meta",), ("CACHEDIR.TAG",), ("results.json", "report.md"))


@dataclass(frozen=True)
class SourceTree:
    files: tuple[str, ...]  # from the surrounding folder
    digest: str


@dataclass(frozen=True)
class Snapshot:
    """What a source is during this run."""

    key: str  # changes exactly when its content does
    description: str  # for results: no path, no address
    day: str | None = None  # of a commit


class Projects:
    def __init__(self, cache: Cache, uv: Uv, fresh_since: float) -> None:
        self._fresh_since = fresh_since
        self._cache = cache
        self._uv = uv
        self._builds = Builds(cache)
        self.snapshot = Once(self._snapshot)
        self.repository: Once[str, Repository] = Once(lambda location: Repository(location, cache))
        self._build_inputs = Once(_build_inputs)
        self._requires_python = Once(self._declared_pythons)
        self._built = Once(self._build)

    def wheel(self, source: Buildable, python: Python, extras: tuple[str, ...] = ()) -> Wheel:
        return Wheel.at(self._built((source, python)), extras)

    def supports(self, source: Buildable, python: str) -> bool:
        """Whether it declares support for this Python. The installer ignores an upper bound."""
        if isinstance(source, WheelFile):
            return wheel_file(source.path.name).fits(python)
        return self._requires_python(source).contains(f"{python}.99")

    def _declared_pythons(self, source: Checkout | GitRevision) -> SpecifierSet:
        with suppress(OSError, GitFailed, ValueError, KeyError, TypeError):
            if isinstance(source, Checkout):
                text = decode((source.root / "pyproject.toml").read_bytes())
            else:
                path = PurePosixPath(source.subdirectory, "pyproject.toml")
                text = self.repository(source.repository).read(source.revision, str(path))
            return SpecifierSet(tomli.loads(text)["project"]["requires-python"])
        return SpecifierSet()

    def _snapshot(self, source: Buildable) -> Snapshot:
        if isinstance(source, GitRevision):
            commit = self.repository(source.repository).commit(source.revision)
            return Snapshot(digest(commit.id, source.subdirectory), f"commit {commit.id}", commit.day)
        if isinstance(source, WheelFile):
            if not zipfile.is_zipfile(source.path):
                raise UsageError(
                    f"{source.path} is damaged: it is no zip archive. Build or download it again."
                )
            content = file_digest(source.path)
            return Snapshot(digest(content, source.path.name), f"wheel {content[:12]}")
        content, head = self._build_inputs(source.root).digest, head_of(source.root)
        return Snapshot(content, f"checkout {content[:12]}" + (f" on commit {head}" if head else ""))

    def _build(self, what: tuple[Buildable, Python]) -> Path:
        source, python = what
        key = digest(self.snapshot(source).key, self._uv.build_settings)
        projects = self._builds.folder
        for_any, for_this = projects / key, projects / f"{key}-{python.version}"
        with self._builds.guard(key):
            for folder in (for_any, for_this):
                for wheel in folder.glob("*.whl"):
                    if wheel.stat().st_mtime >= self._fresh_since and zipfile.is_zipfile(wheel):
                        self._builds.keep(folder)
                        return wheel
            building = projects / f"building-{key}"
            remove(building)
            building.mkdir(parents=True)
            if isinstance(source, WheelFile):
                shutil.copyfile(source.path, building / source.path.name)
            else:
                self._build_a_copy(source, python, building)
            (wheel,) = building.glob("*.whl")
            folder = for_any if wheel.name.endswith("py3-none-any.whl") else for_this
            remove(folder)
            self._builds.keep(building.rename(folder))
            return folder / wheel.name

    def _build_a_copy(self, source: Checkout | GitRevision, python: Python, into: Path) -> None:
        with scratch() as folder:
            if isinstance(source, Checkout):
                name = source.root.name
                copy = copy_checkout(source.root, self._build_inputs(source.root).files, folder / "source")
            else:
                repository = self.repository(source.repository)
                commit = repository.resolve(source.revision)
                name = f"commit {commit[:10]}"
                repository.check_out(commit, folder / "source")
                copy = folder / "source" / source.subdirectory
            if not any((copy / file).is_file() for file in ("pyproject.toml", "setup.py")):
                raise Uninstallable(
                    f"{name} has no pyproject.toml or setup.py. For a project in a subfolder, "
                    "add #subdirectory=FOLDER."
                )
            self._cache.note(f"Building {name}.")
            with doing(f"Building {name}"):
                self._uv.build_wheel(copy, name, python, into)


def _build_inputs(root: Path) -> SourceTree:
    """A project in a subfolder may build from the rest of its repository, as bindings do from their core."""
    top = surrounding_folder(root)
    place = root.relative_to(top)
    files = [(place / file).as_posix() for file in _source_files(root)]
    if top != root:
        files += [file for file in _source_files(top) if not Path(file).is_relative_to(place)]
    contents = [(os.fsencode(file), _content(top, file)) for file in files]
    return SourceTree(tuple(files), digest(os.fsencode(place), contents))


def _source_files(root: Path) -> list[str]:
    """Not what tools leave behind, nor what git ignores outside a package. A tracked build/ counts."""
    ignored = {path for path in _ignored_by_git(root) if not _in_a_package(root, Path(path).parent)}
    tracked = [path for path in tracked_files(root) if path.startswith(("build/", "dist/"))]
    return [*_walk(root, ignored), *tracked]


def _in_a_package(root: Path, folder: Path) -> bool:
    return any((root / one / "__init__.py").exists() for one in (folder, *folder.parents))


def _content(root: Path, file: str) -> str:
    """A linked folder is read only where it is code: elsewhere it may be a whole data set."""
    path = root / file
    if os.path.isdir(path) and _in_a_package(root, Path(file)):
        return digest([(os.fsencode(name), file_digest(path / name)) for name in _walk(path, set())])
    return file_digest(path)


def _walk(root: Path, ignored: set[str]) -> list[str]:
    files = []
    for parent, folders, names in os.walk(root):
        here = Path(parent).relative_to(root)
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        folders[:] = sorted(
            n for n in folders if _is_source(here / n, ignored) and not _marked(Path(parent, n))
        )
        files += [
            (here / name).as_posix() for name in sorted(names + links) if _is_source(here / name, ignored)
        ]
    return files


def _is_source(relative: Path, ignored: set[str]) -> bool:
    path = relative.as_posix()
    if path in ignored and not _GENERATED_CODE.fullmatch(relative.name):
        return False
    return not (_NOT_SOURCE.fullmatch(relative.name) or _NOT_SOURCE_AT_TOP.fullmatch(path))


def _marked(folder: Path) -> bool:
    marked = any(all(os.path.exists(folder / name) for name in names) for names in _MARKERS)
    return folder.name == "compat-report" or (marked and not os.path.exists(folder / "__init__.py"))


def _ignored_by_git(root: Path) -> set[str]:
    with suppress(GitFailed):
        listing = git(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        ignored = {path.rstrip("/") for path in listing.split("\0")}
        # A project that lies in an ignored folder of some other repository is still a project.
        return ignored if ignored.isdisjoint({".", "pyproject.toml", "setup.py"}) else set()
    return set()
