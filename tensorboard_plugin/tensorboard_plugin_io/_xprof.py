"""Our changes to the profile plugin. It has no way to be extended, so they wrap the methods of its
instance, in memory only.
"""

from __future__ import annotations

import logging
from typing import Any

_READER = "_read_static_file_impl"
_PAGE, _BUNDLE = "index.html", "bundle.js"
_TOOL_ELEMENT = b'"input-pipeline"'
_BODY_END = b"</body>"
_HOOK = b'<script src="../io/xprof_hook.js"></script>'
_EDITS = {
    _PAGE: (_BODY_END, _HOOK + _BODY_END),
    # Its entry stays in the history, so Back would land there and be sent forward again.
    "index.js": (b"location.href = 'index.html'", b"location.replace('index.html')"),
}

_logger = logging.getLogger("tensorboard_plugin_io")


def add_panel(profile_plugin: Any) -> None:
    """Adds our Input Pipeline panel and lets Back leave, or changes nothing and logs why."""
    try:
        read = getattr(profile_plugin, _READER)
        if _BODY_END not in read(_PAGE):
            raise ValueError(f"its {_PAGE} has no {_BODY_END.decode()}")
        if _TOOL_ELEMENT not in read(_BUNDLE):
            raise ValueError(f"its {_BUNDLE} has no element {_TOOL_ELEMENT.decode()}")

        def read_with_hook(filename: str, *args: Any, **kwargs: Any) -> Any:
            content = read(filename, *args, **kwargs)
            return content.replace(*_EDITS[filename]) if filename in _EDITS else content

        setattr(profile_plugin, _READER, read_with_hook)
    except Exception as error:  # Another release's internals may fail in any way.
        _logger.warning(
            "The Input Pipeline page gets no I/O panel, because this release of the profile "
            "plugin differs from those we know (%s). The I/O tab is not affected.",
            error,
        )


def excuse_from_s3(profile_plugin: Any) -> None:
    """xprof lists S3 with a package of its own choice. Without it, each page logs a traceback."""
    is_active = profile_plugin.is_active

    def is_active_if_able() -> bool:
        try:
            return is_active()
        except ImportError:
            profile_plugin.is_active = lambda: False
            _logger.warning("The Profile tab cannot read S3. The I/O tab and the others can.")
            return False

    profile_plugin.is_active = is_active_if_able
