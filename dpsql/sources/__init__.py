"""Where rows come from: files, tables, views and other engines, and their columns by role."""
