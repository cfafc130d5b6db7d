"""The progress bar of every long job."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(title: str, total: int | None, *, done: int = 0) -> Iterator[Callable[[str], None]]:
    """Gives a function that counts one step and shows a note. A log gets a plain line every half minute instead."""
    if sys.stderr.isatty():
        with _terminal_bar(title, total, done) as advance:
            yield advance
        return
    shown = time.monotonic()

    def log(note: str) -> None:
        nonlocal done, shown
        done += 1
        if time.monotonic() - shown > 30:
            shown = time.monotonic()
            print(f"{title}: {done}/{total or '?'} {note}", file=sys.stderr, flush=True)

    yield log


@contextmanager
def _terminal_bar(title: str, total: int | None, done: int) -> Iterator[Callable[[str], None]]:
    from rich import console, progress

    columns = (
        progress.TextColumn(title, markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.fields[rate]:.1f}/s"),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
    )
    with progress.Progress(*columns, console=console.Console(stderr=True)) as bar:
        task = bar.add_task(title, total=total, completed=done, rate=0.0, note="")
        started, count = time.monotonic(), 0

        def advance(note: str) -> None:
            nonlocal count
            count += 1
            bar.update(task, advance=1, note=note, rate=count / max(time.monotonic() - started, 1e-3))

        yield advance
