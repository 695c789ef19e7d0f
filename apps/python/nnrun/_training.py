"""From a job to a model."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from . import _audience, _core
from ._errors import InputError
from ._job import Job
from ._model import Model, Path
from ._rows import is_path


def _run(
    run: Callable[..., _core.Model],
    file: Path | None,
    job: Job,
    folder: Path | None,
    overwrite: bool,
    quiet: bool,
) -> Model:
    audience = _audience.for_training(quiet)
    paths = [None if path is None else os.fsencode(path) for path in (file, folder)]
    try:
        return Model(run(paths[0], job.settings, job.data, paths[1], bool(overwrite), audience))
    except KeyboardInterrupt:
        if folder is not None and (place := _core.last_error()).startswith("stopped"):
            audience.note(f"{place}\n")
        raise
    finally:
        audience.close()


def train(
    job: Mapping[str, Any] | Path,
    settings: Mapping[str, Any] | None = None,
    *,
    out: Path | None = None,
    overwrite: bool = False,
    quiet: bool = False,
) -> Model:
    """Trains the model that the command would.

    `job` is a job file, or a dict with its keys. Wherever those take a source, they take a frame,
    a dict of columns, or {"x": inputs, "y": targets}. `settings`, such as {"train.epochs": 10},
    beat the job's keys. A run folder is written only if `out` names it.
    """
    if isinstance(job, Mapping):
        return _run(_core.train, None, Job(job, settings), out, overwrite, quiet)
    if not is_path(job):
        raise InputError(f"a job is a dict or a file's path, and not a {type(job).__name__}")
    return _run(_core.train, job, Job(settings), out, overwrite, quiet)


def resume(
    folder: Path, settings: Mapping[str, Any] | None = None, *, quiet: bool = False
) -> Model:
    """Goes on from a run folder's checkpoint, to the model of a run that was never stopped.

    `settings` has the keys that change, and the sources that were in memory: {"data.train": frame}.
    """
    return _run(_core.resume, None, Job(settings), folder, False, quiet)
