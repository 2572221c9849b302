"""Only one process uses a data folder. It holds a lock, and a server leaves its address."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout


@dataclass(frozen=True)
class Address:
    url: str
    key: str | None = field(repr=False)


@contextmanager
def claim(home: Path, on_wait: Callable[[], None]) -> Iterator[Address | None]:
    """Yield None with the folder held, or the address of the server that holds it.

    A command that holds it is waited for.
    """
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    lock, note = FileLock(home / "server.lock"), home / "server.json"
    for attempt in count():
        try:
            lock.acquire(timeout=0.1 if attempt else 0)
            break
        except Timeout:
            pass
        if address := _read(note):
            yield address
            return
        if attempt == 10:
            on_wait()
    try:
        note.unlink(missing_ok=True)  # left by a server that was killed
        yield None
    finally:
        note.unlink(missing_ok=True)
        lock.release()


def announce(home: Path, address: Address) -> None:
    """Let the commands of whoever can read the data folder find this server."""
    with os.fdopen(os.open(home / "server.json", os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
        json.dump(asdict(address), file)


def _read(note: Path) -> Address | None:
    try:
        return Address(**json.loads(note.read_text()))
    except (FileNotFoundError, ValueError):
        return None
