"""Files as people have them, sent over HTTP."""

import csv
import io
import json
import tarfile

import numpy as np
import pytest
from PIL import Image

from tests.installation import QUICK, encode, fresh_name, long_on, parts, tiles, zipped

ODD_LABELS = [
    "forêt d'été",
    "森 林",
    "x'}) DETACH DELETE n //",
    '=cmd|"<b>"',
    "$dataset; \\u0041",
    "007",
    "[1, 2]",
    '{"a": 1}',
    "null",
    "2024-01-02",
    "123e4567-e89b-12d3-a456-426614174000",
]


def tarred(files):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return file.getvalue()


def labels(api, name):
    return sorted(image["label"] for image in api.images(name))


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_gives_classes_without_its_junk_and_bad_files(api, pack):
    files = tiles(1, folder="photos/")
    cut = files["photos/lake/0-0.png"][:900]
    bad = {"photos/lake/cut.png": cut, "photos/sand/empty.jpg": b"", "photos/wood/a.jpg": b"text"}
    junk = dict.fromkeys(["__MACOSX/photos/._a", "photos/.git/a.png", "photos/lake/Thumbs.db"], cut)
    report = api.ingest(name := fresh_name(), {"a": pack(files | bad | junk)}, descriptor="classic")
    assert {remark["file"] for remark in report["skipped"]} == set(bad)
    assert len({remark["reason"] for remark in report["skipped"]}) == 3
    assert labels(api, name) == ["lake", "sand", "wood"]


def test_no_name_leads_outside_the_data_folder(api, installation, tmp_path):
    one, two, three = tiles(1).values()
    climb = "../" * 20 + str(tmp_path)
    archives = {"a.zip": zipped({f"{climb}/1": one}), "b.tar": tarred({f"{tmp_path}/2": two})}
    name = api.dataset(archives | {f"{climb}/3": three})
    assert len(api.images(name)) == 3
    assert list(tmp_path.iterdir()) == []
    assert {path.name for path in installation.home.parent.iterdir()} == {"home", "home.log"}


def test_an_uploaded_table_gives_labels_but_reads_no_file_of_the_server(api, tmp_path):
    one, two, secret = tiles(1).values()
    (tmp_path / "secret.png").write_bytes(secret)
    table = f"file;label\r\n1.png;Été\r\n2.png; été \r\n{tmp_path}/secret.png;x\r\n"
    files = {"1.png": one, "2.png": two, "labels.csv": table.encode("utf-8-sig")}
    report = api.ingest(name := fresh_name(), files, descriptor="classic")
    assert (report["added"], report["merged_labels"]) == (2, {"été": "Été"})
    assert "not here" in report["skipped"][0]["reason"]
    assert labels(api, name) == ["Été", "Été"]


def test_labels_and_names_stay_text(api):
    pictures = tiles(2 * len(ODD_LABELS), classes=["lake"]).values()
    files = {f"{number}'<i>;é$.png": data for number, data in enumerate(pictures)}
    name = api.dataset(files, places=json.dumps([(label, None) for label in ODD_LABELS * 2]))
    assert {image["name"] for image in api.images(name)} == set(files)
    for label in ODD_LABELS:
        first, _ = api.images(name, label=label)
        edited = api.ok("PATCH", f"/datasets/{name}/images/{first['id']}", json={"label": label})
        assert edited["label"] == label
    assert labels(api, name) == sorted(ODD_LABELS * 2)
    assert api.train(name, parameters=QUICK)["report"]["labels"] == sorted(ODD_LABELS)

    query = "MATCH (:Image {dataset: $name})-[:LABELLED]->(c:Category) RETURN DISTINCT c.name"
    answer = api.post("/cypher?format=csv", json={"query": query, "parameters": {"name": name}})
    _, *rows = csv.reader(io.StringIO(answer.content.decode("utf-8-sig")))
    assert {cell for (cell,) in rows} == {f"'{x}" if x[0] == "=" else x for x in ODD_LABELS}


@long_on("embedded")
def test_a_repeated_picture_is_reported_and_never_scored(api):
    def again(file):
        return encode(np.asarray(Image.open(io.BytesIO(files[file]))), "BMP")

    files = tiles(4, folder="train/") | tiles(1, seed=1, folder="test/")
    repeats = {
        "test/lake/same-file.png": files["train/lake/0-0.png"],
        "train/wood/same-file.png": files["train/lake/0-1.png"],
        "test/sand/same-pixels.bmp": again("train/sand/0-0.png"),
        "train/wood/same-pixels.bmp": again("train/sand/0-1.png"),
    }
    report = api.ingest(name := fresh_name(), files | repeats, descriptor="classic")
    assert len(report["conflicts"]) == 4
    assert all(file in str(report["conflicts"]) for file in repeats)
    model = api.train(name, parameters=QUICK)
    assert (model["images"], len(model["left_out"])) == (11, 2)
    scores = api.result(api.ok("POST", f"/datasets/{name}/evaluate"))
    assert scores["images"] == 3
    assert scores["left_out"] == [
        {"file": "test/sand/same-pixels.bmp", "reason": "the model was trained on it"}
    ]


def test_a_wrong_form_is_refused_and_leaves_nothing(api, installation):
    files, route = parts(tiles(1)), f"/datasets/{fresh_name()}"
    before = set(installation.home.glob("uploads/*"))

    def refusal(**request):
        return api.refused(422, "POST", f"{route}/images", **request)

    assert "at least one file" in refusal(json={"path": "photos"})
    assert "split" in refusal(files=files, data={"split": "later"})
    assert "control character" in refusal(files=files, data={"label": "a\x00b"})
    assert "one pair for each" in refusal(files=files, data={"places": "[]"})
    assert "damaged" in refusal(files=parts({"a.zip": zipped(tiles(1))[:500]}))
    whole = api.build_request("POST", route, files=files)
    kind = {"Content-Type": whole.headers["Content-Type"]}
    assert "multipart" in refusal(content=whole.read()[:-500], headers=kind)
    assert set(installation.home.glob("uploads/*")) <= before
    api.refused(404, "GET", route)


@long_on("neo4j")
def test_the_default_descriptor_is_dinov2(api, weights):
    api.ingest(name := fresh_name(), tiles(3))
    assert api.train(name, parameters=QUICK)["parameters"]["descriptor"] == "dinov2"
    predictions = api.classify(name, tiles(1, seed=1))["predictions"]
    assert [said["label"] for said in predictions] == ["lake", "sand", "wood"]
