import os

LONG = bool(os.environ.get("LONG_FAULTS"))  # the form that takes minutes; see docs/limits.md
