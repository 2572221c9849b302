// Create a model's topologies with their codes and categories, before the model itself exists.
UNWIND $topologies AS row
MERGE (topology:Topology {id: row.id})
ON CREATE SET topology.dataset = $dataset, topology.model = $model, topology.size = row.size,
  topology.edges = row.edges, topology.support = row.support,
  topology.discrimination = row.discrimination;
UNWIND $vertices AS row
MATCH (topology:Topology {id: row.topology})
MATCH (code:Code {id: row.code})
MERGE (topology)-[:HAS_VERTEX {position: row.position}]->(code);
UNWIND $predictions AS row
MATCH (topology:Topology {id: row.topology})
MATCH (category:Category {id: row.category})
MERGE (topology)-[:PREDICTS {support: row.support}]->(category)
