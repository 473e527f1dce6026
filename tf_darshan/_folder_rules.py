"""Which folders the tracer records."""

import os
import site
import sysconfig
from collections.abc import Iterable

# Not /opt, /var or all of /usr, which Darshan skips: containers keep their data there.
_SYSTEM_FOLDERS = (
    *("/proc", "/sys", "/dev", "/etc", "/bin", "/sbin", "/boot", "/lib", "/lib64"),
    *("/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/share"),
)


def folder_rules(include: Iterable[str], exclude: Iterable[str]) -> list[dict[str, object]]:
    """Each folder and whether it is recorded, weakest first."""
    python = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    groups = [
        (False, (*_SYSTEM_FOLDERS, *python)),
        (True, tuple(include) or ("/dev/shm",)),
        (False, exclude),
    ]
    # A file opened before the capture is known only by its real path.
    return [
        {"folder": name, "recorded": recorded}
        for recorded, folders in groups
        for folder in folders
        for name in dict.fromkeys([folder, folder if "://" in folder else os.path.realpath(folder)])
    ]
