"""The command line. It is a client of the REST API, so each operation exists once."""
