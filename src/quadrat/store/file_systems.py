"""Telling whether a file is on a network, where SQLite's write-ahead log is unsafe.

The log's index is in shared memory, which processes on different machines don't share. See https://sqlite.org/wal.html.
"""

from pathlib import Path

import psutil

# A virtual machine's view of its host's folders has the same fault, and so may anything that is mounted through FUSE.
_SHARED = (
    *("nfs", "cifs", "smb", "afp", "afs", "webdav", "davfs", "ncp", "coda"),
    *("lustre", "gpfs", "ceph", "glusterfs", "beegfs", "panfs", "wekafs", "pvfs", "gfs", "ocfs"),
    *("9p", "drvfs", "virtiofs", "vboxsf", "vmhgfs", "prl_fs", "fakeowner", "fuse.", "macfuse", "osxfuse"),
)


def is_on_network(path: Path) -> bool:
    """Return whether other machines may be using the file system that holds a path."""
    path = path.resolve()
    if path.drive.startswith("\\\\"):
        return True
    mounts = [each for each in psutil.disk_partitions(all=True) if path.is_relative_to(each.mountpoint)]
    # Of two that are mounted at one place, the later hides the earlier.
    nearest = max(reversed(mounts), key=lambda each: len(each.mountpoint), default=None)
    return nearest is not None and (nearest.fstype.lower().startswith(_SHARED) or "remote" in nearest.opts.split(","))
