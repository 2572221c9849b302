// A cheap read that only a working database answers.
MATCH (store:Store {name: 'topolens'})
RETURN store.format AS format
