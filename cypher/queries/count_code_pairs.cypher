// Per category, how many of the given images hold each pair of adjacent codes, the lower first.
UNWIND $ids AS wanted
MATCH (image:Image {id: wanted})-[:HAS_REGION]->(one:Region)-[:CODED_AS]->(a:Code)
WHERE a.model = $model
WITH image, one, a.number AS a
MATCH (one)-[:ADJACENT]->(:Region)-[:CODED_AS]->(b:Code)
WHERE b.model = $model
WITH DISTINCT image,
  CASE WHEN a < b.number THEN a ELSE b.number END AS lower_code,
  CASE WHEN a < b.number THEN b.number ELSE a END AS higher_code
RETURN image.label AS category, lower_code, higher_code, count(*) AS images
