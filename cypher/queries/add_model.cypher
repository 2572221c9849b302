// Create a model and link it to its dataset and codes. This is the step that makes it exist.
MATCH (dataset:Dataset {name: $dataset})
MERGE (model:Model {id: $id})
ON CREATE SET model.dataset = $dataset, model.version = $version, model.method = $method,
  model.published = false, model.publication = 0, model.created = $created, model.file = $file,
  model.parameters = $parameters, model.images = $images, model.accuracy = $accuracy,
  model.balanced_accuracy = $balanced_accuracy
MERGE (dataset)-[:HAS_MODEL]->(model)
SET dataset.versions = $version;
MATCH (model:Model {id: $id})
MATCH (code:Code)
WHERE code.model = $id
MERGE (model)-[:HAS_CODE]->(code)
