// Constraints come before any write, since parallel MERGE would duplicate nodes without them.
// Regions are always reached through their image, so they have no index to slow ingest down.
CREATE CONSTRAINT store_name IF NOT EXISTS FOR (n:Store) REQUIRE n.name IS UNIQUE;
CREATE CONSTRAINT dataset_name IF NOT EXISTS FOR (n:Dataset) REQUIRE n.name IS UNIQUE;
CREATE CONSTRAINT category_id IF NOT EXISTS FOR (n:Category) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT image_id IF NOT EXISTS FOR (n:Image) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT arrays_id IF NOT EXISTS FOR (n:Arrays) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT model_id IF NOT EXISTS FOR (n:Model) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT code_id IF NOT EXISTS FOR (n:Code) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT topology_id IF NOT EXISTS FOR (n:Topology) REQUIRE n.id IS UNIQUE;
CREATE INDEX image_name IF NOT EXISTS FOR (n:Image) ON (n.dataset, n.name);
CREATE INDEX image_dataset IF NOT EXISTS FOR (n:Image) ON (n.dataset);
CREATE INDEX code_model IF NOT EXISTS FOR (n:Code) ON (n.model);
CREATE INDEX code_dataset IF NOT EXISTS FOR (n:Code) ON (n.dataset);
CREATE INDEX topology_dataset IF NOT EXISTS FOR (n:Topology) ON (n.dataset);
