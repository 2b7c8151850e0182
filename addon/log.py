"""Shows Mien's log. Modules write to it at the debug level, so nothing is printed unless asked."""

import os

_HANDLER_NAME = "mien"


def show_if_verbose() -> None:
    """Send the log to stderr if MIEN_VERBOSE is set."""
    if not os.environ.get("MIEN_VERBOSE"):
        return
    import logging  # This is slow to load beside the rest of the add-on's first import.

    # The package is `mien` in a wheel, and `bl_ext.REPOSITORY.mien` as an extension.
    logger = logging.getLogger(__name__.rpartition(".")[0])
    if any(handler.name == _HANDLER_NAME for handler in logger.handlers):
        return  # Blender has reloaded the add-on.
    handler = logging.StreamHandler()
    handler.name = _HANDLER_NAME
    handler.setFormatter(logging.Formatter("%(name)s: %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    logger.propagate = False  # A handler of the host's would print each line again.
