// Create a model's codes, before the model itself exists.
UNWIND $codes AS row
MERGE (code:Code {id: row.id})
ON CREATE SET code.dataset = $dataset, code.model = $model, code.number = row.number,
  code.name = row.name
