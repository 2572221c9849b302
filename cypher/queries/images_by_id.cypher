// Those of the given images that a dataset holds.
UNWIND $ids AS wanted
MATCH (image:Image {id: wanted})
WHERE image.dataset = $dataset
RETURN image.id AS id, image.name AS name, image.label AS label, image.split AS split,
  image.width AS width, image.height AS height, image.sha256 AS sha256,
  image.fingerprint AS fingerprint
