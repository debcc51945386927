"""What the results say of some versions, with no run. `check` and the page give this one answer.

The page has the same rules in its script, lookup.js, and a test holds the two together.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import zip_longest

from compat_matrix.analysis.failures import problem_of
from compat_matrix.analysis.nearest import distance
from compat_matrix.analysis.stacks import PYTHON, MeasuredMatrix, MeasuredStack, matrices_of
from compat_matrix.analysis.subjects import Subjects
from compat_matrix.model.cell import Cell, Outcome
from compat_matrix.model.conditions import Facts
from compat_matrix.model.requirements import is_version, minor_of, normalise
from compat_matrix.results.model import Results
from compat_matrix.results.order import name_key
from compat_matrix.system.text import count

NEAREST = 3
# How far apart two versions are that first differ in their major, minor or patch number.
STEP_SIZES = (10_000, 100, 1)


class Support(StrEnum):
    WORKS = "works"
    BROKEN = "broken"
    UNINSTALLABLE = "uninstallable"
    UNTESTED = "untested"


HEADLINES = {
    Support.WORKS: "Works: {passing} passed.",
    Support.BROKEN: "Broken: {broken} failed, and {passing} passed.",
    Support.UNINSTALLABLE: "Cannot be installed together.",
    Support.UNTESTED: "Untested: these versions were not measured together.",
}
OUTDATED = "Your code would need a known change for another {outdated}."
NOT_TOGETHER = "That is for some of these versions: they were not all measured together."


@dataclass(frozen=True)
class Asked:
    """A version is exact (2.17.1), a series (2.17.*), a specifier (>=2.17), or empty for any."""

    versions: Mapping[str, str]
    python: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Observation:
    """A cell, and whom it concerns."""

    cell: Cell
    needs: tuple[str, ...]  # only those who name all of these packages
    unless: tuple[str, ...]  # and none of these
    outdated: bool = False  # it failed, and its known issue has the lines to write instead


@dataclass(frozen=True, eq=False)
class ObservedStack:
    """A stack that ran, or that cannot be installed."""

    stack: MeasuredStack
    versions: Mapping[str, str]  # of the deciding packages
    trials: tuple[Observation, ...]

    @cached_property
    def refusal(self) -> str | None:
        """Why it cannot be installed, or could be only by force."""
        return (
            problem_of(self.stack.sample).message if self.stack.uninstallable else self.stack.sample.refused
        )


@dataclass(frozen=True)
class Operation:
    """One repro on the stacks that fit. It has both kinds of cell where they disagree."""

    repro: str
    title: str  # the repro's name, if it has none
    passed: tuple[Cell, ...]
    broken: tuple[Cell, ...]
    outdated: bool  # it failed and a known change to the code gets round that


@dataclass(frozen=True)
class Mismatch:
    """One way in which a measured stack is not what was asked. An empty value is absent, or not set."""

    name: str  # a package, a variable or "Python"
    asked: str
    measured: str

    def __str__(self) -> str:
        if not self.measured:
            return f"no {self.name}"
        return f"{self.name} {self.measured}" + (f" (you have {self.asked})" if self.asked else "")


@dataclass(frozen=True)
class Answer:
    verdict: Support
    asked: Asked  # under the projects' names, less what decides nothing
    operations: tuple[Operation, ...] = ()  # the broken first; when untested, those of some of the packages
    stacks: tuple[MeasuredStack, ...] = ()  # those that ran and have every deciding package that was named
    reason: str | None = None  # why they cannot be installed together
    nearest: tuple["Nearby", ...] = ()  # when they were not measured together

    @property
    def installable(self) -> bool | None:
        if self.reason is not None:
            return False
        return True if self.stacks else None

    @property
    def is_settled(self) -> bool:
        """What fails on some of the versions tells nothing of the operations that need them all."""
        return bool(self.stacks) if self.verdict is Support.BROKEN else self.verdict is not Support.UNTESTED

    @property
    def broken(self) -> list[Operation]:
        return [operation for operation in self.operations if operation.broken and not operation.outdated]

    @property
    def outdated(self) -> list[Operation]:
        return [operation for operation in self.operations if operation.outdated]

    @property
    def passing(self) -> list[Operation]:
        return [operation for operation in self.operations if not operation.broken]

    @property
    def issues(self) -> list[str]:
        """The ids of the known issues behind the operations that failed. None of them is internal."""
        return list(dict.fromkeys(cell.known for one in self.operations for cell in one.broken if cell.known))

    @property
    def headline(self) -> str:
        text = HEADLINES[self.verdict]
        if self.verdict is Support.BROKEN and not self.stacks:
            text += f" {NOT_TOGETHER}"
        elif self.outdated and self.verdict in (Support.WORKS, Support.BROKEN):
            text += f" {OUTDATED}"
        groups = {"passing": self.passing, "broken": self.broken, "outdated": self.outdated}
        return text.format_map({name: count(len(group), "operation") for name, group in groups.items()})


@dataclass(frozen=True)
class Nearby:
    changes: tuple[Mismatch, ...]
    answer: Answer  # always settled


class Lookup:
    def __init__(self, results: Results, matrices: Sequence[MeasuredMatrix] | None = None) -> None:
        matrices = matrices_of(results) if matrices is None else matrices
        self._results = results
        self.subjects = Subjects(results, matrices)
        # A checkout may carry the version of a release, and says nothing about it.
        stacks = [stack for matrix in matrices for stack in matrix.stacks if not stack.sample.sources]
        self.rows = [row for row in map(self._row, stacks) if row.trials]
        self.variables = sorted({name for row in self.rows for name in row.stack.sample.env})

    def _row(self, stack: MeasuredStack) -> ObservedStack:
        subjects = self.subjects
        if stack.uninstallable:
            cells = [stack.sample]
        else:
            cells = [
                cell for cell in stack.cells.values() if cell.outcome.ran and subjects.is_operation(cell)
            ]
        trials = (
            Observation(cell, subjects.needs(stack, cell), subjects.unless(cell), subjects.is_outdated(cell))
            for cell in cells
        )
        return ObservedStack(stack, subjects.versions(stack), tuple(trials))

    def answer(self, asked: Asked) -> Answer:
        asked = self.understood(asked)
        found = self._measured(asked)
        return found if found.is_settled else replace(found, nearest=tuple(self._nearest(asked)))

    def understood(self, asked: Asked) -> Asked:
        """What the results can tell apart of it."""
        versions = {
            self.subjects.project(normalise(name)): version.partition("+")[0]
            for name, version in asked.versions.items()
        }
        return Asked(
            {name: versions[name] for name in self.subjects.deciding if name in versions},
            minor_of(asked.python) if asked.python else None,
            {name: asked.env[name] for name in self.variables if asked.env.get(name)},
        )

    def _measured(self, asked: Asked) -> Answer:
        fitting = [(row, _concerning(row, asked)) for row in self.rows if _fits(row, asked)]
        fitting = [(row, trials) for row, trials in fitting if trials]
        ran = [(row, trials) for row, trials in fitting if not row.stack.uninstallable]
        whole = [(row, trials) for row, trials in ran if _has_all(row, asked)]
        stacks = tuple(row.stack for row, _ in whole)
        operations = self._operations([trial for _, trials in ran for trial in trials])
        installed = [row for row, _ in ran if row.refusal is None]
        for row, trials in fitting:
            needs = set(trials[0].needs)
            # With a version left open, or more packages beside them, the same pins may well have installed.
            settled = all(asked.versions[name] for name in needs)
            if row.refusal is not None and settled and not any(needs <= o.versions.keys() for o in installed):
                return Answer(Support.UNINSTALLABLE, asked, operations, stacks, row.refusal)
        if any(operation.broken and not operation.outdated for operation in operations):
            return Answer(Support.BROKEN, asked, operations, stacks)
        passed = any(trial.cell.outcome is Outcome.PASS for _, trials in whole for trial in trials)
        return Answer(Support.WORKS if passed else Support.UNTESTED, asked, operations, stacks)

    def _operations(self, trials: Sequence[Observation]) -> tuple[Operation, ...]:
        """The broken first, and among them those that take the most of the packages."""
        by_repro: dict[str, list[Observation]] = {}
        for trial in trials:
            by_repro.setdefault(trial.cell.repro, []).append(trial)
        found = []
        for repro, own in by_repro.items():
            script = self._results.scripts.get(own[0].cell.script or "")
            passed = tuple(trial.cell for trial in own if trial.cell.outcome is Outcome.PASS)
            broken = tuple(trial.cell for trial in own if trial.cell.outcome.broken)
            outdated = bool(broken) and all(trial.outdated for trial in own if trial.cell.outcome.broken)
            found.append(Operation(repro, (script and script.title) or repro, passed, broken, outdated))

        def position(one: Operation) -> tuple[object, ...]:
            packages = max(len(trial.needs) for trial in by_repro[one.repro])
            return not one.broken, one.outdated, -packages, name_key(one.repro)

        return tuple(sorted(found, key=position))

    def _nearest(self, asked: Asked) -> Iterator[Nearby]:
        related = [row for row in self.rows if not asked.versions.keys().isdisjoint(row.trials[0].needs)]
        seen: set[tuple[Mismatch, ...]] = set()
        offered, fewest_added = 0, math.inf
        for row in sorted(related, key=lambda row: self.remoteness(row, asked)):
            changes, added = _changes(row, asked), len(_unnamed(row, asked))
            # A package that nobody asked about is brought in only where no nearer stack does without it.
            if not changes or changes in seen or added > fewest_added:
                continue
            seen.add(changes)
            answer = self._measured(_changed(asked, changes, row))
            if answer.is_settled:
                yield Nearby(changes, answer)
                offered, fewest_added = offered + 1, added
            if offered == NEAREST:
                return

    def remoteness(self, row: ObservedStack, asked: Asked) -> tuple[int, ...]:
        """The main packages count first, then what the user does not have, then all the rest."""
        main, rest, lacking, added = [], [], 0, 0
        for change in _changes(row, asked):
            is_main = change.name in self.subjects.main
            if is_main and not change.measured:
                lacking += 1
            elif change.name in row.versions and change.name not in asked.versions:
                added += 1
            elif is_main:
                main.append(_step(change))
            else:
                rest.append(_step(change))
        far, further = distance(main), distance(rest)
        return lacking, far.releases, added, further.packages, further.releases, far.downgrades


def _allows(stated: str, name: str, version: str) -> bool:
    operator = "==" if stated[:1].isdigit() else ""
    try:
        return not stated or Facts({name: version}).allows(f"{name}{operator}{stated}") is True
    except ValueError:
        return stated == version


def _fits(row: ObservedStack, asked: Asked) -> bool:
    """Whether nothing that was stated is otherwise on this stack."""
    versions = row.versions
    return (
        all(
            _allows(stated, name, versions[name])
            for name, stated in asked.versions.items()
            if name in versions
        )
        and (asked.python in (None, row.stack.python) or not row.stack.sample.python)
        and asked.env == row.stack.sample.env
    )


def _has_all(row: ObservedStack, asked: Asked) -> bool:
    return asked.versions.keys() <= row.versions.keys()


def _concerning(row: ObservedStack, asked: Asked) -> list[Observation]:
    """A stack that lacks some of the packages speaks only of versions that were stated."""
    if asked.versions.keys().isdisjoint(row.versions):
        return []
    whole = _has_all(row, asked)
    usable = {name for name, stated in asked.versions.items() if stated or whole}
    return [
        trial
        for trial in row.trials
        if usable.issuperset(trial.needs) and asked.versions.keys().isdisjoint(trial.unless)
    ]


def _unnamed(row: ObservedStack, asked: Asked) -> list[str]:
    """The fewest packages that the user has to add for one of the stack's operations to concern them."""
    named = asked.versions.keys()
    about = [one for one in row.trials if not named.isdisjoint(one.needs) and named.isdisjoint(one.unless)]
    return min(([name for name in one.needs if name not in named] for one in about or row.trials), key=len)


def _changes(row: ObservedStack, asked: Asked) -> tuple[Mismatch, ...]:
    found = []
    for name, stated in asked.versions.items():
        version = row.versions.get(name, "")
        if not version or not _allows(stated, name, version):
            found.append(Mismatch(name, stated, version))
    found += [Mismatch(name, "", row.versions.get(name, "")) for name in _unnamed(row, asked)]
    if row.stack.sample.python and asked.python not in (None, row.stack.python):
        found.append(Mismatch(PYTHON, asked.python or "", row.stack.python))
    env = row.stack.sample.env
    differing = sorted(name for name in {*env, *asked.env} if env.get(name) != asked.env.get(name))
    return (*found, *(Mismatch(name, asked.env.get(name, ""), env.get(name, "")) for name in differing))


def _changed(asked: Asked, changes: Sequence[Mismatch], row: ObservedStack) -> Asked:
    moved = {change.name for change in changes}
    versions = {
        name: version if name in moved else asked.versions[name]
        for name, version in row.versions.items()
        if name in moved or name in asked.versions
    }
    return Asked(versions, row.stack.python if PYTHON in moved else asked.python, row.stack.sample.env)


def _step(change: Mismatch) -> int:
    """Signed, and never 0."""
    if not change.asked or not is_version(change.measured):
        return STEP_SIZES[0]
    here, there = (
        [int(part) for part in re.findall(r"[0-9]{1,9}", text)] for text in (change.asked, change.measured)
    )
    for size, (ours, theirs) in zip(STEP_SIZES, zip_longest(here, there, fillvalue=0), strict=False):
        if ours != theirs:
            return (theirs - ours) * size
    return 1
