"""One home for each method's tuned constants."""
