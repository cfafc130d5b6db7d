"""Review decisions: one file each, beside the model's own results, which are never altered."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from bioroi.store.folder import FORMAT, RESULTS, REVIEW, Out, Record, check_format
from bioroi.store.index import Index, image_key

ACCEPTED, CORRECTED, REJECTED = "accepted", "corrected", "rejected"
DECIDED_FIELDS = "trait", "position", "fingers_found", "finger_segments", "regions"


class Decisions:
    def __init__(self, out: Out) -> None:
        self.out = out

    def path(self, key: str) -> Path:
        return self.out.root / REVIEW / f"{key}.json"

    def keys(self) -> set[str]:
        return {path.stem for path in (self.out.root / REVIEW).glob("*.json")}

    def get(self, key: str) -> Record | None:
        try:
            decision: Record = json.loads(self.path(key).read_bytes())
        except FileNotFoundError:
            return None
        check_format(decision["format"], self.path(key))
        return decision

    def save(self, record: Record, verdict: str, decided: Record) -> None:
        """A decision names only files under review/, so that a rerun of the batch takes nothing from it."""
        about = {field: record[field] for field in ("path", "index", "sha256", "model")}
        decision = {
            "format": FORMAT,
            "verdict": verdict,
            **about,
            **{field: decided.get(field) for field in DECIDED_FIELDS},
        }
        self.out.write(f"{REVIEW}/{image_key(record)}.json", json.dumps(decision, indent=1).encode(), durable=True)

    def withdraw(self, key: str) -> None:
        self.path(key).unlink(missing_ok=True)

    def applied(self, records: Iterable[Record]) -> Iterator[Record]:
        keys = self.keys()
        for record in records:
            key = image_key(record) if keys else ""
            yield with_decision(record, self.get(key) if key in keys else None)


def with_decision(record: Record, decision: Record | None) -> Record:
    if decision is None:
        return record | {"review": None}
    return (
        record
        | {field: decision[field] for field in DECIDED_FIELDS}
        | {"review": decision["verdict"], "needs_review": False}
    )


def load_results(out: str | os.PathLike[str]) -> Iterator[Record]:
    """The lines of a run's results.jsonl, with review decisions applied.

    `review` is None, "accepted", "corrected" or "rejected". A rejected image has no regions.
    """
    folder = Out.existing(out)
    with closing(Index(folder.root / RESULTS)) as index:
        yield from Decisions(folder).applied(index.records())
