"""The files of one dataset's images, named by their content."""

import hashlib
import shutil
from collections.abc import Set
from pathlib import Path

from topolens.files import write_atomically


class Originals:
    def __init__(self, root: Path, dataset: str) -> None:
        # A dataset's name may not be a valid file name, or differ from another's only by case.
        self._folder = root / hashlib.sha256(dataset.encode()).hexdigest()[:16]

    def path(self, sha256: str) -> Path:
        return self._folder / sha256[:2] / sha256

    def put(self, sha256: str, data: bytes) -> None:
        if not self.path(sha256).exists():
            write_atomically(self.path(sha256), data)

    def remove(self, sha256: str) -> None:
        self.path(sha256).unlink(missing_ok=True)

    def keep_only(self, wanted: Set[str]) -> None:
        for path in self._folder.glob("*/*"):
            if path.name not in wanted:
                path.unlink()

    def remove_all(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
