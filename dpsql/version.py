"""The program's version, and the version of what it stores."""

__version__ = "0.1.0"

# Covers the ledger and the release tables. Raising it needs a tested migration.
FORMAT_VERSION = 1
