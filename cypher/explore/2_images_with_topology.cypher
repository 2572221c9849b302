// Which images hold this arrangement?
// $topology: a topology's id.
MATCH (:Topology {id: $topology})-[occurs:OCCURS_IN]->(found:Image)
RETURN found.id AS image, found.name AS name, found.label AS label, occurs.count AS graphlets
ORDER BY graphlets DESC, name
LIMIT 50
