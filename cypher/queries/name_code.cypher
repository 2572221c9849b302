// Name a code; an empty name removes it.
MATCH (code:Code {id: $id})
SET code.name = $name
