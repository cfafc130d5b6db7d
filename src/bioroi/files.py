"""Writing files so that a kill or a full disk never leaves half of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Gives a temporary path, in `scratch` or beside `path`, that takes the place of `path` once it is written."""
    partial = (scratch or path.parent) / f".{os.urandom(8).hex()}.partial"
    try:
        yield partial
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def write_atomically(path: Path, data: bytes, scratch: Path | None = None, *, durable: bool = False) -> None:
    """A `durable` file also survives a power cut, at the cost of waiting for the disk."""
    with replacing(path, scratch) as partial, partial.open("wb") as file:
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())
