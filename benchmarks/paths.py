"""`extract` on each kind of input through each interface, and then `eval` and training's data loading."""

import http.client
import statistics
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import inputs
import numpy as np
from common import arguments, browser, command, copies, server, show, timed

import bioroi
from bioroi.training.job import Job
from bioroi.training.run import prepare_machine, recipe_for, split_data


def usual(call, *given):
    """The median seconds of a warm call."""
    turns = min(max(round(1 / timed(call, *given)), 3), 30)
    return statistics.median(timed(call, *given) for _ in range(turns))


def library(path):
    for capture in bioroi.read(path):
        bioroi.extract(capture)


def post(address, body):
    connection = http.client.HTTPConnection("127.0.0.1", urlsplit(address).port, timeout=60)
    connection.request("POST", "/extract?masks=true&crops=true", body)
    reply = connection.getresponse()
    assert (reply.read(), reply.status)[1] == 200


def time_file(path, folder, service, page):
    """Seconds to read, in the library, in a batch, from a cold start, in the service and in review. Then megabytes."""
    reading, extracting = usual(bioroi.read, path), usual(library, path)
    cold, megabytes = np.median([command("extract", path, "-o", folder / f"cold{turn}") for turn in range(3)], axis=0)
    count = max(min(round(2 / extracting), 600), 3)
    batch = command("extract", copies([path], folder / "in", count + 1), "-o", folder / "batch", "--workers", 1)[0]
    serving = usual(lambda body: post(service, body), path.read_bytes())
    with server("review", folder / "cold0") as address:
        reviewing = usual(lambda address: show(page, address), address)
    return (reading, extracting, (batch - cold) / count, cold, serving, reviewing), megabytes


def time_loading(architecture, data):
    recipe, lessons = recipe_for(architecture), []

    def load(_):
        made = recipe(architecture, Job(*split_data(data, "train", recipe.kind), settings={"backbone_weights": "none"}))
        lessons.append(made.lesson(next(iter(made.networks))))
        lessons[0].batch(np.random.default_rng(0))

    start = timed(load, None)
    each = 1000 * statistics.median(timed(lessons[0].batch, np.random.default_rng(seed)) for seed in range(1, 51))
    print(f"train {architecture}: {start:.0f} s to the first batch, then {each:.0f} ms each")


def main():
    data = arguments(__doc__).data
    prepare_machine("cpu", 1)
    print("| Input | Read | Library | Batch | Cold start | Service | Review | Peak MB |")
    with tempfile.TemporaryDirectory() as root, server("serve") as service, browser() as page:
        for name, path in inputs.files(data, Path(root)).items():
            with tempfile.TemporaryDirectory() as folder:
                times, megabytes = time_file(path, Path(folder), service, page)
            cells = [f"{1000 * seconds:.{1 if seconds < 0.01 else 0}f}" for seconds in times]
            print("|", " | ".join([name, *cells, f"{megabytes:.0f}"]), "|", flush=True)
    for name in ("fvc", "traits"):
        print(f"bioroi eval default {name}: {command('eval', 'default', data / name)[0]:.1f} s")
    for architecture in ("segmenter", "detector"):
        time_loading(architecture, [data / "fvc", data / "traits"])


if __name__ == "__main__":
    main()
