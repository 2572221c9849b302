// Every dataset.
MATCH (dataset:Dataset)
RETURN dataset.name AS name, dataset.descriptor AS descriptor
ORDER BY name
