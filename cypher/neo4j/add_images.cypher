// Store images with all their regions and adjacencies. An image that is there is left alone,
// so a retried transaction adds nothing twice.
MATCH (dataset:Dataset {name: $dataset})
UNWIND $images AS row
MERGE (image:Image {id: row.image.id})
WITH dataset, row, image WHERE image.dataset IS NULL
SET image += row.image, image.dataset = $dataset
CREATE (dataset)-[:HAS_IMAGE]->(image)-[:HAS_ARRAYS]->(:Arrays {id: image.id, data: row.data})
WITH row, image
CALL (row, image) {
  MATCH (category:Category {id: row.category})
  CREATE (image)-[:LABELLED]->(category)
}
CALL (row, image) {
  UNWIND range(0, size(row.level) - 1) AS n
  CREATE (image)-[:HAS_REGION]->(region:Region {
    id: image.id + '-' + toString(n), number: n, level: row.level[n],
    area: row.area[n], x: row.x[n], y: row.y[n]})
  RETURN collect(region) AS regions
}
UNWIND range(0, size(row.border) - 1) AS n
WITH regions[row.first[n]] AS first, regions[row.second[n]] AS second, row.border[n] AS border
CREATE (first)-[:ADJACENT {border: border}]->(second)
