// Remove images with their regions and arrays.
UNWIND $ids AS wanted
MATCH (:Image {id: wanted})-[:HAS_REGION]->(region:Region)
DETACH DELETE region;
UNWIND $ids AS wanted
MATCH (arrays:Arrays {id: wanted})
DETACH DELETE arrays;
UNWIND $ids AS wanted
MATCH (image:Image {id: wanted})
DETACH DELETE image
