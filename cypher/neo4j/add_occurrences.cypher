// Link topologies to the images that hold them, with the number of graphlets in each.
// An image that is linked already is left alone, so a retried transaction adds nothing twice.
CALL () {
  UNWIND $topologies AS id
  MATCH (topology:Topology {id: id})
  RETURN collect(topology) AS topologies
}
UNWIND $images AS row
MATCH (image:Image {id: row.id})
WITH topologies, row, image, topologies[row.topologies[0]] AS first
WHERE NOT (image)<-[:OCCURS_IN]-(first)
UNWIND range(0, size(row.counts) - 1) AS n
WITH image, topologies[row.topologies[n]] AS topology, row.counts[n] AS graphlets
CREATE (topology)-[:OCCURS_IN {count: graphlets}]->(image)
