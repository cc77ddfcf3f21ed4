"""Differentially private graphs and maps from DuckDB tables."""
