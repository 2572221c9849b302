// Remove the codes and topologies with these ids.
UNWIND $ids AS wanted
MATCH (topology:Topology {id: wanted})
DETACH DELETE topology;
UNWIND $ids AS wanted
MATCH (code:Code {id: wanted})
DETACH DELETE code
