"""Synthetic graphs. docs/architecture.md says what each module does."""
