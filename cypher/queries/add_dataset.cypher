// Create a dataset, or give one that has no images another descriptor.
MERGE (dataset:Dataset {name: $dataset})
SET dataset.descriptor = $descriptor
