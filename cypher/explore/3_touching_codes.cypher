// Which codes touch most?
// $model: a model's id.
MATCH (a:Code)<-[:CODED_AS]-(one:Region)-[edge:ADJACENT]-(two:Region)-[:CODED_AS]->(b:Code)
WHERE a.model = $model AND b.model = $model AND a.number < b.number
  AND one.level = 4 AND two.level = 4
WITH a, b, count(*) AS contacts, sum(edge.border) AS border
RETURN a.number AS code, a.name AS name, b.number AS other_code, b.name AS other_name,
  contacts, border
ORDER BY contacts DESC, code, other_code
LIMIT 20
