// Which topologies weigh most, and what are they made of?
// $model: a model's id.
MATCH (:Model {id: $model})-[uses:USES]->(topology:Topology)-[:PREDICTS]->(category:Category)
MATCH (topology)-[:HAS_VERTEX]->(code:Code)
RETURN topology.id AS topology, category.name AS category, uses.weight AS weight,
  topology.support AS support, collect(code.number) AS codes
ORDER BY weight DESC, topology
LIMIT 20
