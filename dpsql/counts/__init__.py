"""Counts by public keys, with margins. docs/architecture.md says what each module does."""
