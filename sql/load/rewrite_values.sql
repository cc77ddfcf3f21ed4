-- Writing the column anew is many times faster than an UPDATE of much text.
ALTER TABLE {staged} ALTER {column} TYPE VARCHAR
USING CASE WHEN {condition} THEN {value} ELSE {column} END
