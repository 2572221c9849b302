// Per category, how many of the given images hold each of a model's codes.
MATCH (image:Image)
WHERE image.id IN $ids
MATCH (image)-[:HAS_REGION]->(:Region)-[:CODED_AS]->(code:Code)
WHERE code.model = $model
WITH DISTINCT image, code.number AS code
RETURN image.label AS category, code, count(*) AS images
