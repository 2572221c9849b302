// Remove a model. Its codes and topologies are then unowned, and are swept.
MATCH (model:Model {id: $id})
DETACH DELETE model
