// The format version of the store, which an empty database takes from this release.
MERGE (store:Store {name: 'topolens'})
ON CREATE SET store.format = $format
RETURN store.format AS format
