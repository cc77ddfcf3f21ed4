-- GeoParquet's description of its geometry columns; no row for plain Parquet.
SELECT value FROM parquet_kv_metadata({file}) WHERE key = 'geo'::BLOB
