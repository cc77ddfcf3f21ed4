-- A consistency step needs all cells at once, so each column reaches its UDF as one list.
SELECT unnest(post_process({lists})) AS value
FROM cells;
