"""Listing, correcting and deleting images."""

import io

import pytest
from PIL import Image

from tests.installation import GROUNDS, QUICK, fresh_name, parts, tiles


def test_a_dataset_counts_its_images(api, trained):
    dataset = api.ok("GET", f"/datasets/{trained}")
    assert dataset["classes"] == {label: {"test": 2, "train": 8} for label in GROUNDS}
    assert (dataset["images"], dataset["splits"]) == (30, {"test": 6, "train": 24})
    assert dataset["published"] == api.models(trained)[0]["id"]
    assert dataset in api.ok("GET", "/datasets")["datasets"]


def test_pages_list_every_image_once_in_order(api, trained):
    names = [image["name"] for image in api.images(trained, limit=7)]
    assert names == sorted(tiles(8, folder="train/") | tiles(2, seed=1, folder="test/"))


def test_pages_go_through_images_of_one_name(api):
    files = [("files", ("a:b.png", data)) for data in tiles(1).values()]
    route = f"/datasets/{(name := fresh_name())}/images"
    api.result(api.ok("POST", route, files=files, data={"descriptor": "classic"}))
    assert len({image["id"] for image in api.images(name, limit=1)}) == 3


@pytest.mark.parametrize(
    ("only", "count"),
    [
        ({"label": "lake"}, 10),
        ({"label": "lake", "split": "test"}, 2),
        ({"search": "WOOD/0-"}, 8),
        ({"search": "[1, 2]"}, 0),
        ({"unlabelled": True}, 0),
    ],
)
def test_filters(api, trained, only, count):
    assert len(api.images(trained, **only)) == count


def test_an_image_shows_its_picture_and_its_stored_graph(api, trained):
    image = api.images(trained)[0]
    route = f"/datasets/{trained}/images/{image['id']}"
    assert api.ok("GET", route) == image
    assert Image.open(io.BytesIO(api.get(f"{route}/picture?side=32").content)).size == (32, 24)
    assert Image.open(io.BytesIO(api.get(f"{route}/picture?side=32&region=3").content)).width == 32
    assert "regions 0 to" in api.refused(404, "GET", f"{route}/picture?region=999")
    graphs = api.ok("GET", f"{route}/regions")["graphs"]
    stored = api.rows(
        "MATCH (:Image {id: $id})-[:HAS_REGION]->(a:Region)-[:ADJACENT]->(b:Region) "
        "RETURN a.number, b.number",
        id=image["id"],
    )
    assert len(graphs) == 5
    assert sorted(stored) == sorted(edge for graph in graphs for edge in graph["edges"])


def test_ingesting_again_adds_nothing(api):
    name = api.dataset(files := tiles(1))
    regions = "MATCH (:Image {dataset: $name})-[:HAS_REGION]->(r:Region) RETURN count(r)"
    before = api.rows(regions, name=name)
    report = api.ingest(name, files)
    assert (report["added"], report["duplicates"], report["conflicts"]) == (0, 3, [])
    assert api.rows(regions, name=name) == before
    other = {"files": parts(files), "data": {"descriptor": "dinov2"}}
    assert "uses the classic" in api.refused(409, "POST", f"/datasets/{name}/images", **other)


def test_suggest_correct_retrain_and_delete(api, installation):
    name = api.dataset(tiles(4))
    loose = {file.replace("/", "-"): data for file, data in tiles(1, seed=2).items()}
    assert api.ingest(name, loose)["unlabelled"] == 3
    assert [image["suggestion"] for image in api.images(name, unlabelled=True)] == [None] * 3
    assert api.train(name, parameters=QUICK)["images"] == 12
    lake, sand, wood = unlabelled = api.images(name, unlabelled=True)
    assert [image["suggestion"]["label"] for image in unlabelled] == list(GROUNDS)

    route = f"/datasets/{name}/images"
    assert api.ok("PATCH", f"{route}/{lake['id']}", json={"label": " LAKE "})["label"] == "lake"
    api.ok("PATCH", f"{route}/{sand['id']}", json={"label": "wood"})
    api.ok("PATCH", f"{route}/{sand['id']}", json={"label": "sand"})
    api.ok("PATCH", f"{route}/{sand['id']}", json={"split": "test"})
    linked = "MATCH (:Image {id: $id})-[:LABELLED]->(c:Category) RETURN c.name"
    assert api.rows(linked, id=sand["id"]) == [["sand"]]
    api.ok("DELETE", f"{route}/{wood['id']}")
    api.refused(404, "GET", f"{route}/{wood['id']}")
    assert api.ok("GET", f"/datasets/{name}")["classes"] == {
        "lake": {"train": 5},
        "sand": {"test": 1, "train": 4},
        "wood": {"train": 4},
    }

    # Without the files, only the stored graphs are left to train on.
    folder = next(installation.home.glob(f"images/*/*/{lake['sha256']}")).parents[1]
    originals = list(folder.glob("*/*"))
    assert len(originals) == 14
    for path in originals:
        path.unlink()
    model = api.train(name, parameters=QUICK)
    assert model["images"] == 13

    api.ok("PATCH", f"{route}/{sand['id']}", json={"label": None})
    assert api.rows(linked, id=sand["id"]) == []

    api.ok("DELETE", f"/datasets/{name}")
    api.refused(404, "POST", f"/datasets/{name}/classify", files=parts(loose))
    for kind in ("Image", "Category", "Model", "Code", "Topology"):
        assert api.rows(f"MATCH (n:{kind} {{dataset: $name}}) RETURN n.id", name=name) == []
    assert not folder.exists()
    assert not (installation.home / "models" / f"{model['file']}.topolens").exists()
    assert api.ingest(name, tiles(1), descriptor="classic")["added"] == 3
