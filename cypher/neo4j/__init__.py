"""The engine for a Neo4j server."""
