// Which codes touch most?
// $model: a model's id.
MATCH (:Model {id: $model})-[:HAS_CODE]->(a:Code)<-[:CODED_AS]-(one:Region)
WHERE one.level = 4
WITH a, one
MATCH (one)-[edge:ADJACENT]-(:Region)-[:CODED_AS]->(b:Code)
WHERE b.model = $model AND a.number < b.number
RETURN a.number AS code, a.name AS name, b.number AS other_code, b.name AS other_name,
  count(*) AS contacts, sum(edge.border) AS border
ORDER BY contacts DESC, code, other_code
LIMIT 20
