// Link a model to its topologies.
UNWIND $uses AS row
MATCH (model:Model {id: $model})
MATCH (topology:Topology {id: row.topology})
MERGE (model)-[:USES {weight: row.weight}]->(topology)
