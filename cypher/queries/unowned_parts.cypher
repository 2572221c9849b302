// A dataset's codes and topologies whose model was deleted or never finished.
MATCH (part:Code)
WHERE part.dataset = $dataset AND NOT EXISTS { MATCH (:Model)-[:HAS_CODE]->(part) }
RETURN 'code' AS kind, part.id AS id
UNION ALL
MATCH (part:Topology)
WHERE part.dataset = $dataset AND NOT EXISTS { MATCH (:Model)-[:USES]->(part) }
RETURN 'topology' AS kind, part.id AS id
