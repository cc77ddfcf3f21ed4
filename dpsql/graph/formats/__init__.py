"""The file formats that only a graph fits."""
