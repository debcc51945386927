"""Getting one job's measurement: from the store, from another stack, or by running it."""

import copy
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from compat_matrix.execute.cells import ResolvedJob
from compat_matrix.execute.environments.builder import Environment, Environments
from compat_matrix.execute.measurement import WHOLE, Measurement, combined
from compat_matrix.execute.progress import Source
from compat_matrix.execute.runner import Keep, Runner
from compat_matrix.execute.sandbox.isolation import available_features, machine_variables
from compat_matrix.execute.sandbox.step import Task
from compat_matrix.execute.settings import Settings
from compat_matrix.execute.store import Key, Store, tree_digest
from compat_matrix.execute.workloads import workload_of
from compat_matrix.model.cell import Outcome
from compat_matrix.resolve.releases import PLATFORM
from compat_matrix.results.signature import signature
from compat_matrix.system import limits
from compat_matrix.system.cache import Cache
from compat_matrix.system.errors import Uninstallable, UsageError
from compat_matrix.system.files import digest
from compat_matrix.system.scratch import scratch

# Raise this when a change to the harness could change a measurement.
_METHOD = 3


class WriteFailed(Exception):
    """The writer of a writer-by-reader cell left nothing to read."""


class Measurer:
    def __init__(
        self,
        settings: Settings,
        cache: Cache,
        store: Store,
        environments: Environments,
        runner: Runner,
        index_identity: str,
    ) -> None:
        self._settings = settings
        self._cache = cache
        self._store = store
        self._environments = environments
        self._runner = runner
        self._index_identity = index_identity
        self._before_running: Callable[[], None] = lambda: None

    def for_plan(self, repeat: int | None, before_running: Callable[[], None]) -> "Measurer":
        other = copy.copy(self)
        other._settings = replace(self._settings, repeat=repeat or self._settings.repeat)
        other._before_running = before_running
        return other

    def measure(self, resolved: ResolvedJob, *, wait: bool) -> tuple[Measurement, Source]:
        """Raises Busy where work in progress elsewhere may spare this run. With `wait`, it seldom does."""
        task = self._task(resolved)
        if resolved.job.writer:
            return self._read(resolved, task, wait)
        return self._obtain(resolved, task, self._key(task), wait)

    def has(self, resolved: ResolvedJob) -> bool:
        """Whether measuring this cell, which has no writer, would run nothing."""
        task = self._task(resolved)
        return self._from_store(task, self._key(task)) is not None

    def _task(self, resolved: ResolvedJob) -> Task:
        job, settings = resolved.job, self._settings
        assert resolved.lock is not None
        reusable = (
            settings.reuse and settings.repeat == 1 and workload_of(job.repro).reusable and not job.writer
        )
        timeout = job.timeout or limits.DEFAULT_TIMEOUT_SECONDS
        return Task(
            job.repro, job.stack, resolved.lock, job.repro.steps, timeout, reusable, echo=settings.live
        )

    def _key(self, task: Task, *more: object) -> Key:
        repro, lock = task.repro, task.lock
        what = (repro.kind, workload_of(repro).depends_on(repro), task.steps)
        where = (PLATFORM, lock.python.version, lock.identity)
        isolation = (repro.network, "network" in available_features())
        how = (task.stack.env, machine_variables(), task.timeout, isolation)
        # Inputs are known by their full paths, so they say nothing about a copy of the folder.
        invocation = (os.fsencode(repro.path), os.fsencode(repro.cwd or ""), repro.args, repro.fail_on)
        return Key(digest(_METHOD, self._index_identity, what, invocation, where, how, more), lock.versions)

    def _from_store(self, task: Task, key: Key) -> tuple[Measurement, Source] | None:
        if found := self._store.get(key):
            return (found, "stored") if found.runs >= self._settings.repeat else None
        shape = partial(self._environments.shape, task.lock)
        if task.observe and (found := self._store.stand_in(key, shape)):
            return found, "reused"
        return None

    def _obtain(self, resolved: ResolvedJob, task: Task, key: Key, wait: bool) -> tuple[Measurement, Source]:
        if found := self._from_store(task, key):
            return found
        with self._claim(task, key, wait) as claim:
            return self._from_store(task, key) or self._run(resolved, task, key, claim)

    @contextmanager
    def _claim(self, task: Task, key: Key, wait: bool) -> Iterator[str]:
        """One runner at a time for all the cells that a single run is likely to serve."""
        while True:
            claim = self._claim_name(task, key)
            with self._cache.hold(f"cell-{claim}", wait=wait):
                # The run that we waited for may have shown that these cells differ after all.
                if claim == self._claim_name(task, key):
                    yield claim
                    return

    def _renewed_claim(self, claim: str, task: Task, key: Key) -> AbstractContextManager[None]:
        """The guess may have changed during the wait for a core, and others go by the new one."""
        now = self._claim_name(task, key)
        return nullcontext() if now == claim else self._cache.hold(f"cell-{now}", wait=False)

    def _claim_name(self, task: Task, key: Key) -> str:
        """A guess that only orders the work: first from the script's words, then from what runs touched."""
        if not task.observe:
            return key.exact
        if seen := self._store.relevant(key):
            return key.only(min(seen, key=len))
        words = set(re.findall(r"[a-z0-9]+", " ".join(task.repro.sources.values()).lower()))
        return key.only([name for name in key.versions if _is_named(name, words)])

    def _run(
        self, resolved: ResolvedJob, task: Task, key: Key, claim: str, keep: Keep | None = None
    ) -> tuple[Measurement, Source]:
        self._before_running()
        with (
            self._environments.use(task.lock, task.stack) as environment,
            self._runner.core(),
            self._renewed_claim(claim, task, key),
        ):
            # Installing shows the packages' shapes, and other cells have finished in the meantime.
            if keep is None and (found := self._from_store(task, key)):
                return found
            # With --repeat, the runs that are stored count.
            earlier = self._store.get(key) if keep is None else None
            measurement = earlier or self._runner.run(task, environment, keep)
            while measurement.runs < self._settings.repeat and not measurement.written:
                before, measurement = measurement, combined(measurement, self._runner.run(task, environment))
                if measurement.runs == before.runs:
                    break  # The suite's test names change from run to run.
            try:
                measurement = self._confirmed(resolved, task, environment, measurement)
            except UsageError:
                # A pattern that is too slow must not cost the result.
                self._store.put(key, measurement)
                raise
            self._store.put(key, measurement)
        self._store.put_seconds(task.repro, measurement.seconds)
        return measurement, "ran"

    def _confirmed(
        self, resolved: ResolvedJob, task: Task, environment: Environment, first: Measurement
    ) -> Measurement:
        """Run an unexpected failure again, once for each error of a repro."""
        if self._settings.live:
            return first  # One showing of the output is enough.
        failures = {
            name: digest(task.repro.digest, name, signature(cell.error))
            for name, cell in zip(first.verdicts, resolved.measured(first), strict=True)
            if cell.error and cell.outcome.broken and not cell.known
        }
        if all(map(self._store.is_confirmed, failures.values())):
            return first
        both = first if first.runs > 1 else combined(first, self._runner.run(task, environment))
        for name, failure in failures.items():
            if not both.verdicts[name].flaky:
                self._store.confirm(failure)
        return both

    def _read(self, resolved: ResolvedJob, whole: Task, wait: bool) -> tuple[Measurement, Source]:
        """A writer-by-reader cell. Any run can make the writer's files, so a grid survives sharding."""
        job = resolved.job
        assert job.writer and resolved.writer_lock
        write = replace(whole, stack=job.writer, lock=resolved.writer_lock, steps=whole.steps[:1])
        write_key = self._key(write, str(self._cache.root))
        write = replace(write, shared_name=write_key.exact)
        read = replace(whole, steps=whole.steps[1:], shared_name=write_key.exact)
        writing = ResolvedJob(replace(job, stack=job.writer), write.lock, write.lock)
        with scratch() as folder:
            written = self._store.get(write_key)
            if written and written.written:
                found = self._from_store(read, self._read_key(read, write_key, written))
                if found:
                    return found
            try:
                written, source = self._write(writing, write, write_key, folder / "written", wait)
            except Uninstallable as problem:
                if job.writer == job.stack:
                    raise
                raise WriteFailed(f"{job.writer.name} cannot be installed: {problem}") from None
            verdict = written.verdicts[WHOLE]
            if verdict.outcome is Outcome.PASS:
                key = self._read_key(read, write_key, written)
                return self._obtain(resolved, replace(read, given=folder / "written"), key, wait)
        if job.writer == job.stack:
            return written, source
        raise WriteFailed(f"{job.writer.name} wrote nothing: {verdict.error}")

    def _read_key(self, read: Task, write_key: Key, written: Measurement) -> Key:
        return self._key(read, write_key.exact, written.inputs)

    def _write(
        self, resolved: ResolvedJob, task: Task, key: Key, copy: Path, wait: bool
    ) -> tuple[Measurement, Source]:
        """Have the writer's files, and put a copy at `copy`."""

        def keep(measurement: Measurement, folder: Path) -> Measurement:
            if measurement.verdicts[WHOLE].outcome is not Outcome.PASS:
                return measurement
            return msgspec.structs.replace(measurement, written=self._store.keep_written(key, folder))

        with self._cache.hold(f"cell-{key.exact}", wait=wait):
            found = self._store.get(key)
            if found and found.written and found.written != tree_digest(self._store.written(key)):
                self._cache.note(
                    f"The files that {task.stack.name} wrote are damaged or gone: writing them again."
                )
                found = None
            result: tuple[Measurement, Source] = (
                (found, "stored") if found else self._run(resolved, task, key, key.exact, keep)
            )
            if result[0].written:
                shutil.copytree(self._store.written(key), copy, symlinks=True)
        return result


def _is_named(package: str, words: set[str]) -> bool:
    """By its first word, which is all that a build such as tensorflow-cpu is imported as."""
    return package.partition("-")[0] in words
