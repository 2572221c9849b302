"""kill -9, of the server and of the embedded database's process."""

import random
import time

import psutil
import pytest

from tests.failures.inspection import check_whole
from tests.installation import QUICK, Installation, fresh_name, tiles

UNSEEN = tiles(1, seed=999)


@pytest.mark.parametrize("kills", [1, pytest.param(20, marks=pytest.mark.long)])
def test_killing_the_server_loses_nothing(engine, tmp_path, kills):
    installation, name = Installation(tmp_path / "home", **engine), fresh_name()
    chance, acknowledged, jobs, seconds = random.Random(kills), set(), [], {}

    def ingest(api):
        files = tiles(3 + kills // 2, seed=len(jobs))
        jobs.append(api.upload(name, files, descriptor="classic"))
        acknowledged.update(files)

    def train(api):
        jobs.append(api.ok("POST", f"/datasets/{name}/train", json={"parameters": QUICK}))

    for kill in range(kills):
        work = (train, ingest)[(kill + bool(engine)) % 2]  # a single kill differs by engine
        api = installation.start()
        try:
            for job in jobs:
                api.result(job)
            # A rehearsal measures the work, so that the moment can be anywhere in it.
            for each in (ingest, train, ingest) if kill == 0 else (work,):
                each(api)
                began = time.monotonic()
                api.result(jobs[-1])
                seconds[each] = time.monotonic() - began
            answers = api.classify(name, UNSEEN)
            work(api)
            time.sleep(chance.uniform(0, seconds[work]))
            if kill % 4 > 1:  # as in a power cut, the database goes at the same moment
                for child in psutil.Process(installation.process.pid).children():
                    child.kill()
        finally:
            installation.stop(kill=True)
            api.close()
        assert check_whole(installation.home, engine, name) <= acknowledged

    with installation.serving() as api:
        results = [api.result(job) for job in jobs]
        trained = [result["id"] for result in results if "id" in result]
        assert [model["id"] for model in api.models(name)] == trained[::-1]
        assert api.classify(name, UNSEEN, model=answers["model"]) == answers
        owners = api.rows("MATCH (c:Code {dataset: $name}) RETURN DISTINCT c.model", name=name)
        assert sorted(owners) == [[model] for model in sorted(trained)]
        for topology in api.topologies(name, trained[-1])[:2]:
            assert api.rows(topology["cypher"]) == [[topology["support"]]]
    assert check_whole(installation.home, engine, name) == acknowledged
    assert list(installation.home.glob("uploads/*")) == []
    assert "Traceback" not in installation.log.read_text()


def test_a_killed_embedded_database_comes_back_and_the_job_goes_on(on_embedded):
    api, name = on_embedded.api, fresh_name()
    children = psutil.Process(on_embedded.installation.process.pid).children
    job = api.upload(name, tiles(30), descriptor="classic")
    api.running(job)
    (database,) = [each for each in children() if "spawn_main" in " ".join(each.cmdline())]
    database.kill()
    api.result(job)
    assert len(api.images(name)) == 90
    assert api.ok("GET", "/health")["status"] == "ok"


@pytest.mark.long
def test_a_job_that_a_clean_stop_interrupts_finishes_after_the_start(engine, tmp_path):
    installation, name = Installation(tmp_path / "home", **engine), fresh_name()
    with installation.serving() as api:
        job = api.upload(name, files := tiles(200), descriptor="classic")
        api.running(job, progress=0.1)
    assert installation.process.returncode == 0
    with installation.serving() as api:
        report = api.result(job)
    assert report["added"] > 0
    assert report["added"] + report["duplicates"] == len(files)
    assert check_whole(installation.home, engine, name) == set(files)
