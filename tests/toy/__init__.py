"""The smallest kind of release: how many rows there are."""
