// Make one model the published one. `publication` orders the models that a rollback returns
// to; those published after the given place are struck from that order.
MATCH (:Dataset {name: $dataset})-[:HAS_MODEL]->(model:Model)
SET model.published = (model.id = $id),
  model.publication = CASE
    WHEN model.id = $id THEN $publication
    WHEN model.publication > $publication THEN 0
    ELSE model.publication END
