"""The command's failures as exceptions, and its warnings."""


class Error(Exception):
    """Its message is the one that the command prints."""

    __module__ = "nnrun"


class InputError(Error, ValueError):
    """The call, the job or the data is at fault."""

    __module__ = "nnrun"


class SystemFailure(Error, RuntimeError):
    """A backend, a device or a disk failed, or memory ran out."""

    __module__ = "nnrun"


class DivergenceError(Error, ArithmeticError):
    """Training or a simulation left the finite numbers."""

    __module__ = "nnrun"


class DataWarning(UserWarning):
    """What the command prints after "warning:"."""

    __module__ = "nnrun"


BY_STATUS = {2: InputError, 3: SystemFailure, 4: DivergenceError, 128: KeyboardInterrupt}
