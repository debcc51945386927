"""Running a repro for real: in a whole environment and on a free core."""

import re
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import psutil

from compat_matrix.execute.environments.builder import Environment, Environments
from compat_matrix.execute.inputs import Inputs
from compat_matrix.execute.measurement import Measurement
from compat_matrix.execute.progress import in_words
from compat_matrix.execute.sandbox.isolation import available_features
from compat_matrix.execute.sandbox.step import Sandbox, Task, open_shell
from compat_matrix.execute.sandbox.texts import as_loaded
from compat_matrix.execute.workloads import workload_of
from compat_matrix.model.repro import Repro
from compat_matrix.system import interrupt
from compat_matrix.system.activity import doing
from compat_matrix.system.cache import Cache
from compat_matrix.system.files import remove
from compat_matrix.system.resources import GIB
from compat_matrix.system.scratch import scratch

_FIXED_PATH = re.compile(r"""["'](?:/var)?/tmp/[\w.-]+(?:/[\w.-]*)?["']""")


# Sees a measurement while the files that its steps left are still there, and may add to it.
Keep = Callable[[Measurement, Path], Measurement]


class Runner:
    def __init__(self, cache: Cache, environments: Environments, inputs: Inputs, jobs: int) -> None:
        self._cache = cache
        self._environments = environments
        self._inputs = inputs
        self._jobs = jobs
        self._running: set[int] = set()

    @contextmanager
    def core(self) -> Iterator[None]:
        """One of the cores, which all runs on this cache share, once there is memory for another cell."""
        with self._cache.hold(*(f"core-{number}" for number in range(self._jobs))):
            while self._running and psutil.virtual_memory().available < GIB:
                interrupt.pause(0.2)
            self._running.add(threading.get_ident())
            try:
                yield
            finally:
                self._running.discard(threading.get_ident())

    def run(self, task: Task, environment: Environment, keep: Keep | None = None) -> Measurement:
        measurement = self._run_in(task, environment, keep)
        changed = set() if "overlay" in available_features() else environment.changed()
        if not changed:
            return measurement
        # This script or another wrote into shared files, so the run proves nothing.
        self._environments.condemn(environment, changed)
        self._cache.note(
            f"Installed files changed while {task.repro.name} ran: running it on a private copy. "
            f"If uv has linked the same {min(changed)} into an environment of yours, install it there again."
        )
        with self._environments.use(task.lock, task.stack, private=True) as private:
            return self._run_in(task, private, keep)

    @contextmanager
    def _shared(self, task: Task, folder: Path) -> Iterator[Path]:
        if task.shared_name is None:
            yield folder / "shared"
            return
        shared = self._cache.root / "shared" / task.shared_name
        with self._cache.hold(f"shared-{task.shared_name}"):
            remove(shared)
            try:
                yield shared
            finally:
                remove(shared)

    def _hold_fixed_paths(self, repro: Repro) -> AbstractContextManager[None]:
        """Scripts from bug reports often save to a fixed path, where two stacks would meet."""
        fixed = any(_FIXED_PATH.search(source) for source in repro.sources.values())
        return self._cache.hold("fixed-paths") if fixed else nullcontext()

    def _run_in(self, task: Task, environment: Environment, keep: Keep | None) -> Measurement:
        repro = task.repro
        with scratch() as folder, self._shared(task, folder) as shared, self._hold_fixed_paths(repro):
            if task.given:
                shutil.copytree(task.given, shared, symlinks=True)
            shared.mkdir(parents=True, exist_ok=True)
            with doing(f"Running {repro.name} on {in_words(task.stack)}"):
                measurement = workload_of(repro).run(self._sandbox(task, environment, folder, shared))
            return keep(measurement, shared) if keep else measurement

    def _sandbox(self, task: Task, environment: Environment, folder: Path, shared: Path) -> Sandbox:
        return Sandbox(task, environment, self._cache.root / "bytecode", folder, shared, self._inputs)

    def shell(self, task: Task) -> int:
        # Without a layer, what is typed there could change files that other environments share.
        private = "overlay" not in available_features()
        with (
            self._environments.use(task.lock, task.stack, private=private) as environment,
            scratch() as folder,
        ):
            (folder / "shared").mkdir()
            return open_shell(
                self._sandbox(task, environment, folder, folder / "shared"), as_loaded(task.repro)
            )
