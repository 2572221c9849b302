// Images of a dataset whose files differ but whose pixels are the same.
MATCH (image:Image)
WHERE image.dataset = $dataset
WITH image.fingerprint AS fingerprint, collect(image.id) AS ids
WHERE size(ids) > 1
RETURN ids
