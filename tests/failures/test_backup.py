"""The backup and restore of docs/operations.md, run as they are written there."""

import re
import shutil
import subprocess

import pytest

from tests.installation import QUICK, ROOT, Installation, tiles


def run_documented(heading, folder, **variables):
    page = (ROOT / "docs/operations.md").read_text("utf-8")
    script = re.search(rf"### {heading}\n.*?```sh\n(.*?)```", page, re.DOTALL)[1]
    assignments = "".join(f"{name}='{value}'\n" for name, value in variables.items())
    subprocess.run(["sh", "-ec", assignments + script], cwd=folder, check=True)


@pytest.mark.parametrize("database", ["embedded", pytest.param("neo4j", marks=pytest.mark.long)])
def test_a_restored_backup_gives_the_same_answers(database, request, tmp_path):
    neo4j = request.getfixturevalue("own_neo4j") if database == "neo4j" else None
    settings = neo4j.settings if neo4j else {}
    old, new = (Installation(tmp_path / name, **settings) for name in ("old", "new"))

    def state(api):
        images = api.images(name)
        picture = api.get(f"/datasets/{name}/images/{images[0]['id']}/picture").content
        counted = api.rows(api.topologies(name, 1)[0]["cypher"])
        return images, picture, counted, api.classify(name, tiles(1, 1)), api.ok("GET", "/jobs")

    if neo4j:
        neo4j.start()
    with old.serving() as api:
        name = api.dataset(tiles(3))
        api.train(name, parameters=QUICK)
        before = state(api)
    run_documented("Back up", tmp_path, TOPOLENS_HOME=old.home)
    shutil.rmtree(old.home)
    if neo4j:
        neo4j.stop()
        run_documented("Back up Neo4j", tmp_path, NEO4J_DATA=neo4j.folder / "data")
        shutil.rmtree(neo4j.folder)
        run_documented("Restore Neo4j", tmp_path, NEO4J_DATA=neo4j.folder / "data")
        neo4j.start()
    run_documented("Restore", tmp_path, TOPOLENS_HOME=new.home)
    with new.serving() as api:
        assert state(api) == before
        assert api.train(name, parameters=QUICK)["version"] == 2
