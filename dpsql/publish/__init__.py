"""Making a release of any kind: options, checks, the charge, and the dry run."""
