"""Counts over a map that adapts to the points. docs/architecture.md says what each module does."""
