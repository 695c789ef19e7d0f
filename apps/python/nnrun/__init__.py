"""Trains neural networks on tables and time series, to the same bytes on every device.

model = nnrun.train({"data": {"train": frame, "targets": "y"}})
model.predict(new_frame)
"""

import importlib
from typing import TYPE_CHECKING

from ._errors import DataWarning, DivergenceError, Error, InputError, SystemFailure

if TYPE_CHECKING:
    from ._estimators import Classifier as Classifier
    from ._estimators import Regressor as Regressor
    from ._model import Model, load
    from ._state import State
    from ._training import resume, train

    __version__: str

# Without the estimators, so that `import *` needs no scikit-learn.
__all__ = [
    "DataWarning",
    "DivergenceError",
    "Error",
    "InputError",
    "Model",
    "State",
    "SystemFailure",
    "load",
    "resume",
    "train",
]

# Loaded when first used, since the commands start through this package and need no NumPy.
_MODULES = {
    "Classifier": "._estimators",
    "Model": "._model",
    "Regressor": "._estimators",
    "State": "._state",
    "__version__": "._core",
    "load": "._model",
    "resume": "._training",
    "train": "._training",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'nnrun' has no attribute {name!r}")
        found = globals()[name] = getattr(importlib.import_module(_MODULES[name], __name__), name)
        return found


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
