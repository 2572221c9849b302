// Link each region to its code. A row's `codes` are positions in $codes, by region number.
CALL () {
  UNWIND $codes AS id
  MATCH (code:Code {id: id})
  RETURN collect(code) AS codes
}
UNWIND $images AS row
MATCH (:Image {id: row.id})-[:HAS_REGION]->(region)
WITH region, codes[row.codes[region.number]] AS code
MERGE (region)-[:CODED_AS]->(code)
