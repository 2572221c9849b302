"""Drive Topolens as its users do: a data folder, the command line, and a real server."""

import io
import json
import os
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
from PIL import Image

from topolens.sample import CLASSES, draw_scene

ROOT = Path(__file__).parents[1]
PASSED_ON = ("TOPOLENS_WEIGHTS", "TOPOLENS_CACHE")


def fresh_name():
    """The tests share one Neo4j database, so each takes a dataset name of its own."""
    return f"test-{uuid.uuid4().hex[:8]}"


def encode(pixels, format="JPEG", **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, format, **options)
    return file.getvalue()


def scenes(per_class, seed=0, classes=CLASSES):
    """Generated maps as {"class/number.jpg": bytes}."""
    random = np.random.default_rng(seed)
    return {
        f"{label}/{seed}-{number}.jpg": encode(draw_scene(label, random).pixels, quality=92)
        for label in classes
        for number in range(per_class)
    }


def parts(files):
    return [("files", item) for item in files.items()]


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.03)
    return value


class Api(httpx.Client):
    def ok(self, method, path, **options):
        response = self.request(method, path, **options)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def ended(self, job):
        def poll():
            state = self.ok("GET", f"/jobs/{job['id']}")
            return state["status"] not in ("queued", "running") and state

        return wait_until(poll)

    def result(self, job):
        job = self.ended(job)
        assert job["status"] == "succeeded", job["error"]
        return job["result"]

    def upload(self, dataset, files, **form):
        return self.ok("POST", f"/datasets/{dataset}/images", files=parts(files), data=form)

    def ingest(self, dataset, files, **form):
        return self.result(self.upload(dataset, files, **form))

    def train(self, dataset, **request):
        return self.result(self.ok("POST", f"/datasets/{dataset}/train", json=request))

    def classify(self, dataset, files, **params):
        return self.ok("POST", f"/datasets/{dataset}/classify", files=parts(files), params=params)

    def rows(self, query, **parameters):
        return self.ok("POST", "/cypher", json={"query": query, "parameters": parameters})["rows"]


class Installation:
    """A data folder with its settings. Keyword arguments are further TOPOLENS_* variables."""

    def __init__(self, home, **settings):
        self.home = Path(home)
        self.log = self.home.with_suffix(".log")
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("TOPOLENS_") or name in PASSED_ON
        }
        self.env |= {f"TOPOLENS_{name.upper()}": str(value) for name, value in settings.items()}
        self.env |= {"TOPOLENS_HOME": str(home), "PYTHONPATH": str(ROOT)}
        self.process = None

    def run(self, *arguments):
        command = [sys.executable, "-m", "app", *map(str, arguments)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=600)

    def json(self, *arguments):
        done = self.run(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def start(self, wrapper=(), **popen):
        """Start `topolens serve` on a free loopback port and return a client for it."""
        note = self.home / "server.json"
        note.unlink(missing_ok=True)
        command = [*wrapper, sys.executable, "-m", "app", "serve", "--port", "0"]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log, **popen)

        def announced():
            assert self.process.poll() is None, self.log.read_text()
            return note.exists() and note.read_text()

        key = self.env.get("TOPOLENS_API_KEY")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        url = json.loads(wait_until(announced))["url"]
        return Api(base_url=url, headers=headers, timeout=120, trust_env=False)

    def stop(self, kill=False):
        self.process.kill() if kill else self.process.terminate()
        self.process.wait(90)

    @contextmanager
    def serving(self, **options):
        try:
            with self.start(**options) as api:
                yield api
        finally:
            self.stop()
