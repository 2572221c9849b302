// The packed region graphs and descriptors of the given images.
UNWIND $ids AS wanted
MATCH (arrays:Arrays {id: wanted})
RETURN arrays.id AS id, arrays.data AS data
