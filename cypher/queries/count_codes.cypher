// Per category, the training images that hold each of a model's codes.
MATCH (code:Code)
WHERE code.model = $model
MATCH (code)<-[:CODED_AS]-(:Region)<-[:HAS_REGION]-(image:Image)
WITH DISTINCT image, code.number AS code
RETURN image.label AS category, code, count(*) AS images
