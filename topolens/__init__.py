"""Topolens."""
