"""The folder that a site is written to. It may hold other files, and those are never touched."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from quadrat import files
from quadrat.errors import QuadratError

MANIFEST = ".quadrat-site"
"""This file lists the others that exports have written, one to a line."""

# A manifest may have been edited, so only names such as an export makes are believed.
_OUR_NAME = re.compile(r"index\.html|(?:objects|data|static|static/viewer)/[\w-]+\.(?:html|js|css|svg|mc)")


class SiteFolder:
    """Writes a site's files, and counts those that are `written`, `unchanged` and `removed`."""

    def __init__(self, path: Path, manifest: IO[str]) -> None:
        self.written = self.unchanged = self.removed = 0
        self._path, self._manifest, self._wanted = path, manifest, set[str]()
        manifest.seek(0)
        self._ours = set(filter(_OUR_NAME.fullmatch, manifest.read().splitlines()))

    def claim(self, name: str) -> None:
        """Make a name one of the site's, unless another file has it."""
        if name in self._ours:
            return
        file = self._path / name
        if file.exists() or file.is_symlink():
            raise QuadratError(
                f"{file}: no export wrote this file, so it is left alone; move it, or use another folder"
            )
        # The name is listed before its file is made, so that an export that is stopped can be run again.
        print(name, file=self._manifest, flush=True)
        self._ours.add(name)

    def write(self, name: str, text: str) -> None:
        """Give one of the site's files this text, unless it has it already."""
        self.claim(name)
        self._wanted.add(name)
        file, content = self._path / name, text.encode(errors="replace")
        if file.is_file() and file.read_bytes() == content:
            self.unchanged += 1
            return
        file.parent.mkdir(parents=True, exist_ok=True)
        # `files.replacing` waits for the disk, which for thousands of pages would take most of the time.
        temporary = file.with_name(f"{MANIFEST}.tmp")
        temporary.write_bytes(content)
        temporary.replace(file)
        self.written += 1

    def remove_others(self) -> None:
        """Remove what earlier exports wrote and this one didn't."""
        for name in self._ours - self._wanted:
            self.removed += (self._path / name).exists()
            (self._path / name).unlink(missing_ok=True)
        names = "".join(f"{name}\n" for name in sorted(self._wanted))
        self._manifest.close()
        if (self._path / MANIFEST).read_text(encoding="utf-8", errors="replace") != names:
            with files.replacing(self._path / MANIFEST) as stream:
                stream.write(names.encode())


@contextmanager
def opened_folder(path: Path) -> Iterator[SiteFolder]:
    """Give a site's folder, made if need be. Once the site is whole, files that it no longer has are removed."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        with (path / MANIFEST).open("a+", encoding="utf-8", errors="replace") as manifest:
            folder = SiteFolder(path, manifest)
            yield folder
            folder.remove_others()
    except FileExistsError as error:
        raise QuadratError(f"{error.filename}: a site needs a folder here, and this is a file") from None
    except OSError as error:
        raise QuadratError(f"{error.filename or path}: can't be written: {error.strerror}") from None
