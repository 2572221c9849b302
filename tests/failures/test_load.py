"""Many clients at once."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.installation import QUICK, long_on, tiles, wait_until

CLIENTS, MOST_REQUESTS = 32, 5000


@pytest.mark.parametrize("pause", [1, pytest.param(0, marks=pytest.mark.long)])
@long_on("neo4j")
def test_clients_classify_through_a_retraining_and_a_publishing(api, pause):
    name, file = api.dataset(tiles(3)), tiles(1, seed=1, classes=["sand"])
    first = api.train(name, parameters=QUICK)["id"]
    finished, answers = threading.Event(), []

    def client():
        for _ in range(MOST_REQUESTS):
            answer = api.classify(name, file)
            answers.append((answer["model"], answer["predictions"][0]["score"]))
            if finished.wait(pause):
                return

    def served(model):
        since = len(answers)
        wait_until(lambda: any(each == model for each, _ in answers[since:]))

    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(client) for _ in range(CLIENTS)]
        try:
            served(first)
            api.ingest(name, tiles(1, seed=2))
            second = api.train(name, parameters=QUICK, publish="always")["id"]
            served(second)
            api.ok("POST", f"/datasets/{name}/models/{first}/publish")
            served(first)
        finally:
            finished.set()
    assert [each.exception() for each in clients] == [None] * CLIENTS
    assert len(set(answers)) == 2, "each answer comes whole from one of the two models"
