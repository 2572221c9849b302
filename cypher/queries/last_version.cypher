// The highest version that a dataset has given out, even if that model has been deleted.
MATCH (dataset:Dataset {name: $dataset})
RETURN coalesce(dataset.versions, 0) AS version
