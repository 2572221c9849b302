// Which topologies set one category apart from another?
// $model: a model's id. $category, $other: two of its labels.
MATCH (:Model {id: $model})-[:USES]->(topology:Topology)-[:OCCURS_IN]->(image:Image)
WITH topology.id AS id,
  sum(CASE WHEN image.label = $category THEN 1 ELSE 0 END) AS in_category,
  sum(CASE WHEN image.label = $other THEN 1 ELSE 0 END) AS in_other
RETURN id AS topology, in_category, in_other, in_category - in_other AS difference
ORDER BY difference DESC, topology
LIMIT 20
