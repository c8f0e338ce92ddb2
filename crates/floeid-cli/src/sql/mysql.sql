-- floeid, for the layout {layout}
-- Both functions work in UTC, whatever the session's time zone.

-- The time at which the ID was made, rounded down to the layout's unit of {unit} ms.
-- A negative ID is read as the same 64 bits without a sign.
DROP FUNCTION IF EXISTS floeid_time;
CREATE FUNCTION floeid_time(id DECIMAL(20)) RETURNS DATETIME(3) DETERMINISTIC NO SQL SQL SECURITY INVOKER
RETURN TIMESTAMPADD(
    MICROSECOND,
    ((IF(id < 0, id + 18446744073709551616, id) DIV (1 << {time_shift})) * {unit} + {epoch}) * 1000,
    CAST('1970-01-01' AS DATETIME(3))
);

-- The lowest ID whose time is the given moment or later, for searching a column of IDs by time.
DROP FUNCTION IF EXISTS floeid_min;
CREATE FUNCTION floeid_min(moment DATETIME(6)) RETURNS BIGINT DETERMINISTIC NO SQL SQL SECURITY INVOKER
RETURN LEAST(
    CAST((GREATEST(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', moment) - {epoch} * 1000, 0) + {unit} * 1000 - 1)
        DIV ({unit} * 1000) AS DECIMAL(20)) * (1 << {time_shift}),
    9223372036854775807
);
