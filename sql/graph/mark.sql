-- A keyed hash of an id. It reads the id as text, since a column's type may depend on other rows.
-- The outer hash mixes the key in: the inner one only XORs with it.
hash(hash({key}, CAST({id} AS VARCHAR)))
