"""Every command: on its own, through the data folder's server, and with --url."""

import csv

import pytest
from PIL import Image

from tests.installation import Installation, fresh_name, tiles, write_files, zipped

QUICK = ("--set", "codes=8", "--set", "topologies=12")
LONG = pytest.mark.long


@pytest.fixture(
    params=[
        "embedded alone",
        "embedded url",
        "neo4j server",
        pytest.param("embedded server", marks=LONG),
        pytest.param("neo4j alone", marks=LONG),
        pytest.param("neo4j url", marks=LONG),
    ]
)
def topolens(request, terminal, tmp_path):
    engine, way = request.param.split()
    if way == "alone":
        settings = request.getfixturevalue("neo4j_settings") if engine == "neo4j" else {}
        terminal.use(Installation(tmp_path / "home", **settings))
    elif way == "server":
        terminal.use(request.getfixturevalue(f"on_{engine}").installation)
    else:
        url = request.getfixturevalue(f"on_{engine}").api.base_url
        terminal.use(Installation(tmp_path / "home"), "--url", url)
    yield terminal
    assert (tmp_path / "home").exists() == (way == "alone")


def test_every_command(topolens, tmp_path):
    name, model = fresh_name(), tmp_path / "model.topolens"
    files = tiles(4, folder="train/") | tiles(1, seed=1, folder="test/")
    photos = write_files(tmp_path / "photos", files | {"train/lake/bad.jpg": b"?"})
    report = topolens.json("ingest", name, photos, "--descriptor", "classic")
    assert (report["added"], report["skipped"][0]["file"]) == (15, "train/lake/bad.jpg")
    assert name in topolens.text("datasets")

    first = topolens.json("train", name, *QUICK)
    assert (first["published"], first["parameters"]["codes"]) == (True, 8)
    assert topolens.json("evaluate", name)["accuracy"] == 1
    said = topolens.json("classify", name, photos / "test/sand/1-0.png")
    assert (said["model"], said["predictions"][0]["label"]) == (first["id"], "sand")
    topology = topolens.json("topologies", name)["topologies"][0]
    assert topolens.json("query", topology["cypher"])["rows"] == [[topology["support"]]]

    (image,) = topolens.json("images", name, "--split", "test", "--label", "wood")["images"]
    assert "val" in topolens.text("edit", name, image["id"], "--split", "val")
    topolens.run("delete", name, "--image", image["id"])
    (compared,) = topolens.json("compare", name, "--method", "topology")["methods"]
    assert 0 <= compared["accuracy"] <= 1

    assert compared["model"] in topolens.text("publish", name, 2)
    assert first["id"] in topolens.text("rollback", name)
    topolens.run("export", name, model)
    assert topolens.json("import", name, model)["version"] == 3
    assert len(topolens.text("models", name).splitlines()) == 4
    assert topolens.json("jobs")["jobs"][0]["kind"] == "import"


@pytest.fixture
def local(terminal, on_embedded):
    terminal.use(on_embedded.installation)
    return terminal


def test_a_folders_predictions_go_to_a_csv_and_drawings(local, on_embedded, tmp_path):
    photos = write_files(tmp_path / "photos", tiles(1, seed=3) | {"lake/bad.png": b""})
    table, drawings = tmp_path / "out.csv", tmp_path / "drawn"
    local.run("classify", on_embedded.trained, photos, "--csv", table, "--draw", drawings)
    with table.open(encoding="utf-8-sig") as file:
        rows = [(row["file"], row["label"], bool(row["error"])) for row in csv.DictReader(file)]
    assert rows == [
        (str(photos / "lake/3-0.png"), "lake", False),
        (str(photos / "lake/bad.png"), "", True),
        (str(photos / "sand/3-0.png"), "sand", False),
        (str(photos / "wood/3-0.png"), "wood", False),
    ]
    assert [Image.open(path).format for path in drawings.iterdir()] == ["PNG"] * 3


def test_evaluating_a_path_skips_trained_images_and_stores_nothing(local, on_embedded, tmp_path):
    seen = tiles(1, classes=["lake"])
    archive = write_files(tmp_path, {"a.zip": zipped(tiles(2, seed=3) | seen)}) / "a.zip"
    report = local.json("evaluate", on_embedded.trained, archive)
    assert (report["images"], report["confusion"]) == (6, [[2, 0, 0], [0, 2, 0], [0, 0, 2]])
    assert [remark["file"] for remark in report["left_out"]] == list(seen)
    assert len(on_embedded.api.images(on_embedded.trained)) == 30


def test_reports_for_people(local, on_embedded, tmp_path):
    name, trained = fresh_name(), on_embedded.trained
    files = tiles(3)
    table = "path,label\n" + "".join(f"{file},{file[:4]}\n" for file in files)
    write_files(tmp_path, files | {"list.csv": table.encode()})
    assert "Added 9" in local.text("ingest", name, tmp_path / "list.csv", "--descriptor", "classic")
    assert "Published, since no other" in local.text("train", name, *QUICK)
    assert "--after" in local.text("images", name, "--limit", 2)
    assert "succeeded" in local.text("jobs")
    assert "codes that touch" in local.text("topologies", trained)
    assert "Accuracy 100.0% on 6 images" in local.text("evaluate", trained)
    assert ": lake (" in local.text("classify", trained, tmp_path / "lake/0-0.png")
    assert local.text("query", "RETURN $a AS a", "--param", "a=\x1b[2J") == "a\n\\x1b[2J\n"
    local.run("delete", name, "--all")
    assert name not in local.text("datasets")


def test_failures_name_their_cause(local, on_embedded, tmp_path):
    trained, bad = on_embedded.trained, write_files(tmp_path, {"bad.png": b"?"}) / "bad.png"
    for arguments, cause in [
        (("ingest", "a/b", bad), "no dataset name"),
        (("ingest", trained, tmp_path / "nowhere"), "No such file"),
        (("ingest", fresh_name(), bad), "no file could be read"),
        (("train", "nothing"), "Ingest images into it"),
        (("train", trained, "--set", "codes"), "KEY=VALUE"),
        (("classify", trained, bad), "bad.png"),
        (("classify", trained, tmp_path / "nowhere.png"), "No such file"),
        (("export", trained, tmp_path / "no" / "file"), "No such file"),
        (("import", trained, bad), "not a Topolens model"),
        (("query", "CREATE (n)"), "CREATE is not allowed"),
        (("delete", trained), "--all"),
        (("delete", trained, "--image", ".."), "no id"),
        (("delete", trained, "--model", ""), "no id"),
        (("jobs", "--cancel", "none"), "no job"),
        (("serve",), "already running"),
        (("datasets", "--url", "127.0.0.1:8000"), "http://"),
        (("datasets", "--url", "http://[::1"), "http://"),
    ]:
        assert cause in local.error(*arguments)


def test_a_failed_job_is_retried_once_its_cause_is_gone(local, on_embedded):
    api = on_embedded.api
    name = fresh_name()
    exported = {"file": api.get(f"/datasets/{on_embedded.trained}/models/1/export").content}
    api.result(api.ok("POST", f"/datasets/{name}/models", files=exported))
    assert "Add images to the test split" in local.error("evaluate", name)
    (failed, *_) = local.json("jobs")["jobs"]
    api.ingest(name, tiles(1, seed=4), split="test")
    jobs = {job["id"]: job for job in local.json("jobs", "--retry", failed["id"])["jobs"]}
    assert jobs[failed["id"]]["result"]["images"] == 3


def test_mine(terminal, tmp_path):
    path = tmp_path / "graphs.txt"
    path.write_text("t # 0\nv 0 1\nv 1 2\ne 0 1 5\nt # 1\nv 0 2\nv 1 1\nv 2 1\ne 0 1 5\ne 1 2 5\n")
    assert terminal.json("mine", path, "--min-support", 2)["patterns"] == [
        {"vertices": [1, 2], "edges": [[0, 1, 5]], "support": 2, "graphs": [0, 1]}
    ]
    assert "3 patterns" in terminal.text("mine", path, "--min-support", 1)
