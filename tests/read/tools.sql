SELECT attributes ->> 'gen_ai.tool.name' AS tool,
       count(DISTINCT trace_id) AS runs,
       count(*) AS calls,
       count(*) FILTER (status = 'error') AS failures,
       median(duration_nano) / 1e6 AS median_ms
FROM read_json('spans.jsonl', columns = {
    trace_id: 'VARCHAR', status: 'VARCHAR', duration_nano: 'UBIGINT', attributes: 'JSON'
})
WHERE tool IS NOT NULL
GROUP BY tool
ORDER BY failures DESC;
