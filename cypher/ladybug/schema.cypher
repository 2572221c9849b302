// The tables of the embedded database. Bulk loading binds columns by position, in this order.
CREATE NODE TABLE IF NOT EXISTS Store(name STRING PRIMARY KEY, format INT64);
CREATE NODE TABLE IF NOT EXISTS Dataset(name STRING PRIMARY KEY, descriptor STRING, versions INT64);
CREATE NODE TABLE IF NOT EXISTS Category(id STRING PRIMARY KEY, dataset STRING, name STRING);
CREATE NODE TABLE IF NOT EXISTS Image(
  id STRING PRIMARY KEY, dataset STRING, name STRING, label STRING, split STRING,
  width INT64, height INT64, sha256 STRING, fingerprint STRING);
// The bytes are kept as a list of integers: every commit rewrites a BLOB column in full, which
// makes ingest quadratic, whereas a list column is appended to.
CREATE NODE TABLE IF NOT EXISTS Arrays(id STRING PRIMARY KEY, data INT64[]);
CREATE NODE TABLE IF NOT EXISTS Region(
  id STRING PRIMARY KEY, number INT64, level INT64, area DOUBLE, x DOUBLE, y DOUBLE);
CREATE NODE TABLE IF NOT EXISTS Model(
  id STRING PRIMARY KEY, dataset STRING, version INT64, method STRING, published BOOLEAN,
  publication INT64, created STRING, file STRING, parameters STRING, images INT64,
  accuracy DOUBLE, balanced_accuracy DOUBLE);
CREATE NODE TABLE IF NOT EXISTS Code(
  id STRING PRIMARY KEY, dataset STRING, model STRING, number INT64, name STRING);
CREATE NODE TABLE IF NOT EXISTS Topology(
  id STRING PRIMARY KEY, dataset STRING, model STRING, size INT64, edges STRING, support INT64,
  discrimination DOUBLE);
CREATE REL TABLE IF NOT EXISTS HAS_IMAGE(FROM Dataset TO Image);
CREATE REL TABLE IF NOT EXISTS LABELLED(FROM Image TO Category);
CREATE REL TABLE IF NOT EXISTS HAS_ARRAYS(FROM Image TO Arrays);
CREATE REL TABLE IF NOT EXISTS HAS_REGION(FROM Image TO Region);
CREATE REL TABLE IF NOT EXISTS ADJACENT(FROM Region TO Region, border DOUBLE);
CREATE REL TABLE IF NOT EXISTS HAS_MODEL(FROM Dataset TO Model);
CREATE REL TABLE IF NOT EXISTS HAS_CODE(FROM Model TO Code);
CREATE REL TABLE IF NOT EXISTS CODED_AS(FROM Region TO Code);
CREATE REL TABLE IF NOT EXISTS USES(FROM Model TO Topology, weight DOUBLE);
CREATE REL TABLE IF NOT EXISTS HAS_VERTEX(FROM Topology TO Code, position INT64);
CREATE REL TABLE IF NOT EXISTS PREDICTS(FROM Topology TO Category, support INT64);
CREATE REL TABLE IF NOT EXISTS OCCURS_IN(FROM Topology TO Image, `count` INT64);
