SELECT id, count(*) AS degree
FROM (
    SELECT src AS id FROM {edges}
    UNION ALL
    SELECT dst AS id FROM {edges}
) AS ends
GROUP BY id
