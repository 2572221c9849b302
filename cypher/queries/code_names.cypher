// The names that users gave a model's codes.
MATCH (:Model {id: $model})-[:HAS_CODE]->(code:Code)
WHERE code.name <> ''
RETURN code.number AS number, code.name AS name
