// A dataset's models, newest first.
MATCH (:Dataset {name: $dataset})-[:HAS_MODEL]->(model:Model)
RETURN model.id AS id, model.version AS version, model.method AS method,
  model.published AS published, model.publication AS publication, model.created AS created,
  model.file AS file, model.parameters AS parameters, model.images AS images,
  model.accuracy AS accuracy, model.balanced_accuracy AS balanced_accuracy
ORDER BY version DESC
