import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from bioroi.formats.writer import encode
from bioroi.synthetic import cards, slaps

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared" / "data"
COMMAND = [sys.executable, "-m", "bioroi"]
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the real data is not beside the checkout")


def run(*arguments, expect=0, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == expect, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def results(out):
    return [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]


def write_prints(folder, count, masks=None):
    """Generated prints named as FVC's are, two impressions to a finger."""
    rng = np.random.default_rng(11)
    for number in range(count):
        for place, pixels in zip((folder, masks), cards.fingerprint(rng), strict=True):
            if place:
                place.mkdir(parents=True, exist_ok=True)
                (place / f"{101 + number // 2}_{number % 2 + 1}.png").write_bytes(encode(pixels, dpi=500))
    return folder


@pytest.fixture(autouse=True)
def seeded_torch():
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)


@pytest.fixture(scope="session")
def finger():
    """A generated print and its exact mask."""
    return cards.fingerprint(np.random.default_rng(3))


@pytest.fixture(scope="session")
def skin():
    return slaps.Skin.generate(np.random.default_rng(0), 6)


@pytest.fixture(scope="session")
def right_slap(skin):
    return slaps.slap(np.random.default_rng(4), 13, skin)


@pytest.fixture(scope="session")
def labelled_prints(tmp_path_factory):
    root = tmp_path_factory.mktemp("prints")
    write_prints(root / "images", 8, root / "masks")
    return root
