// A dataset's images per label and split. The label of an unlabelled image is empty.
MATCH (image:Image)
WHERE image.dataset = $dataset
RETURN image.label AS label, image.split AS split, count(*) AS images
