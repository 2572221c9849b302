"""Measure how time, memory and disk grow with the number of images.

    python -m benchmarks.growth FOLDER [--images 1500 15000] [--descriptor dinov2]

FOLDER has one folder per class. The images ingested are random crops of its images, so that any
number of distinct ones can be had. Each size gets a new embedded installation.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from PIL import Image

from benchmarks.data import Split
from benchmarks.running import Server, Topolens, median_seconds

COLUMNS = ("Images", "Ingest", "Training", "Peak memory", "Disk", "Classify", "List a page")


def write_crops(sources: list[Path], count: int, folder: Path) -> None:
    random = np.random.default_rng(0)
    for number, pick in enumerate(np.resize(random.permutation(len(sources)), count)):
        image = Image.open(sources[pick]).convert("RGB")
        box = np.tile(image.size, 2) * (random.uniform(0, 0.2, 4) + np.array([0, 0, 0.8, 0.8]))
        path = folder / sources[pick].parent.name / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        image.resize(image.size, box=tuple(box)).save(path, quality=90)


def train(topolens: Topolens, server: Server) -> tuple[float, int]:
    """Seconds, and the peak memory of the server and its database together."""
    process, peak = psutil.Process(server.pid), 0
    with ThreadPoolExecutor(1) as pool:
        training = pool.submit(topolens.run, "train", "growth")
        while not wait([training], 0.1).done:
            peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children())))
    return training.result()[0], peak


def measure(sources: list[Path], count: int, descriptor: str, scratch: Path) -> list[str]:
    write_crops(sources, count, scratch / "images")
    topolens = Topolens(scratch / "home")
    ingest, _ = topolens.run("ingest", "growth", scratch / "images", "--descriptor", descriptor)
    with topolens.serving() as server:
        training, peak = train(topolens, server)
        classify = server.alone("/datasets/growth/classify", sources[:: len(sources) // 50 + 1])
        listing = median_seconds(server.http.get, ["/datasets/growth/images"] * 21)
    disk = sum(file.stat().st_size for file in topolens.home.glob("graph.*"))
    return [
        f"{count:,}",
        f"{ingest:.0f} s",
        f"{training:.1f} s",
        f"{peak / 1e9:.1f} GB",
        f"{disk / count / 1000:.0f} kB an image",
        f"{classify * 1000:.0f} ms",
        f"{listing * 1000:.0f} ms",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--images", type=int, nargs="+", default=[1500, 15000])
    parser.add_argument("--descriptor", default="dinov2")
    arguments = parser.parse_args()
    sources = Split.read(arguments.folder).files
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for count in arguments.images:
        with TemporaryDirectory() as scratch:
            cells = measure(sources, count, arguments.descriptor, Path(scratch))
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
