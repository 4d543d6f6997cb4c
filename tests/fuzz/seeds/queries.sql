SELECT t.*, a AS b, (SELECT max(id) FROM t u WHERE u.a = t.a) AS c FROM t LEFT JOIN (t v JOIN t w USING (id)) ON 1 = 1
WITH RECURSIVE c (x, y) AS (SELECT id, a FROM t UNION ALL SELECT x + 1, y FROM c) SELECT x, y FROM c ORDER BY 1 LIMIT 2
SELECT CASE WHEN a LIKE 'x%' THEN CAST(id AS decimal(9, 2)) END AS b, count(*) OVER (PARTITION BY a) AS c FROM t GROUP BY a
SELECT v.x, n FROM (VALUES (1, 'a')) AS v (x, y), LATERAL (SELECT a FROM t) l, unnest(ARRAY[1]) AS n
SELECT TOP 1 b = a, p.[1] FROM t CROSS APPLY f(a) AS g PIVOT (sum(id) FOR a IN ([1])) AS p FOR XML PATH('')
SELECT date_trunc('day', a) AS b, a ->> '$.x' AS c, to_char(a, 'YYYY') AS d, id + INTERVAL '1' DAY AS e, a::text AS f FROM t
SELECT decode(a, 1, 2) AS b, json_extract(a, '$.b[0]') AS c, dateadd(day, 1, a) AS d, group_concat(a ORDER BY id) AS e FROM t
INSERT INTO t (id, a) VALUES (:id, coalesce(:a, 'b')) ON CONFLICT (id) DO UPDATE SET a = :a RETURNING id, *
UPDATE t SET a = :a FROM t u WHERE t.id IN (:id) AND u.a BETWEEN :a AND 'z' RETURNING a
WITH d AS (DELETE FROM t WHERE id = :id RETURNING a) SELECT a FROM d
MERGE INTO t USING t u ON (t.id = u.id) WHEN MATCHED THEN UPDATE SET a = :a WHEN NOT MATCHED THEN INSERT (id) VALUES (:id)
