"""What a source reads, and whether one row can change what it makes of others. No row is read."""
