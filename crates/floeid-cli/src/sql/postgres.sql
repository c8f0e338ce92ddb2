-- floeid, for node {node} of the service {service}, with the layout {layout}
--
-- Run this on ONE database: two with the same node would issue the same IDs. For another, run `floeid sql` again.
-- It needs PostgreSQL 14 or later, and installs in the current schema. It is one statement, and can be run twice.
DO $install$
DECLARE
    settings constant text := 'floeid 1 service={service} layout={packing}';
    word_name constant text := format('%I.floeid_word', current_schema());
    found_settings constant text := obj_description(to_regclass(word_name), 'pg_class');
    body text;
BEGIN
    IF split_part(found_settings, ' node=', 1) <> settings THEN
        RAISE 'floeid_next() is installed here with other settings, and changing them could repeat IDs'
            USING DETAIL = format('It has "%s", and this script "%s".', found_settings, settings),
                HINT = 'Give floeid sql the same --service, --layout and --epoch, or install in another schema.';
    END IF;
    IF EXISTS (
        SELECT FROM pg_class
        WHERE relname = 'floeid_word' AND obj_description(oid, 'pg_class') = settings || ' node={node}'
            AND relnamespace <> to_regnamespace(quote_ident(current_schema()))
    ) THEN
        RAISE 'another schema already has node {node}' USING HINT = 'Run floeid sql again, for a node of its own.';
    END IF;
    -- True if the script was made without --store.
    IF {is_store_local} AND to_regclass('floeid_leases') IS NOT NULL THEN
        IF EXISTS (SELECT FROM floeid_leases WHERE service = '{service}') THEN
            RAISE 'the service leases its nodes from this database, but node {node} is not reserved here'
                USING HINT = 'Run floeid sql again, with this database as --store.';
        END IF;
    END IF;

    -- The generator's whole state, its "word": a Unix millisecond, and below it {counter_bits} bits of counter.
    -- It only ever rises, and each value is drawn once. Never set it by hand, and leave its cache at 1.
    IF to_regclass(word_name) IS NULL THEN
        CREATE SEQUENCE floeid_word;
    END IF;
    EXECUTE format('COMMENT ON SEQUENCE floeid_word IS %L', settings || ' node={node}');
    GRANT USAGE ON SEQUENCE floeid_word TO PUBLIC;

    -- For a call that found the word in another millisecond than the clock, or its counter used up.
    body := $$
    DECLARE
        word bigint;
        now_millis bigint;
    BEGIN
        LOOP
            -- A lock ends when the block that took it is rolled back, as also happens when the call is cancelled.
            -- So this block always ends in an error of its own. What it did to the sequence and the variables stays.
            BEGIN
                PERFORM pg_advisory_xact_lock(1718382437, 'floeid_word'::regclass::int);
                SELECT last_value INTO word FROM floeid_word;
                now_millis := {clock_millis};
                -- Other calls can still draw, but only once each before they wait for the lock. The word is set only
                -- if half a million such draws wouldn't reach its new value, so it doesn't go back.
                IF word + 500000 < (now_millis << {counter_bits})
                    AND now_millis BETWEEN {first_millis} AND {last_millis}
                THEN
                    word := setval('floeid_word', now_millis << {counter_bits});
                ELSE
                    word := nextval('floeid_word');
                END IF;
                RAISE SQLSTATE 'FL001';
            EXCEPTION WHEN SQLSTATE 'FL001' THEN
                NULL;
            END;

            IF (word # (now_millis << {counter_bits})) < {per_millisecond} AND now_millis >= {first_millis} THEN
                RETURN {id_of_word};
            ELSIF now_millis > {last_millis} THEN
                RAISE 'floeid: the layout has run out of time' USING HINT = 'Check the server''s clock.';
            ELSIF greatest(word >> {counter_bits}, {first_millis}) > now_millis + 1000 THEN
                RAISE 'floeid: the clock is % ms behind the last ID of this node',
                    greatest(word >> {counter_bits}, {first_millis}) - now_millis
                    USING HINT = 'IDs resume when it catches up.', ERRCODE = 'object_not_in_prerequisite_state';
            END IF;
            -- This millisecond is full, or the clock is a little behind.
            PERFORM pg_sleep(0.001);
        END LOOP;
    END
    $$;
    -- It runs with its owner's rights, so it searches no schema that another role could put a function in.
    body := replace(body, 'FROM floeid_word', 'FROM ' || word_name);
    body := replace(body, '''floeid_word''', quote_literal(word_name));
    EXECUTE 'CREATE OR REPLACE FUNCTION floeid_next_slowly() RETURNS bigint LANGUAGE plpgsql VOLATILE '
        || 'SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS ' || quote_literal(body);

    -- The word is an ID if it is in the clock's millisecond and its counter has room. An exclusive or tests both.
    -- As one SQL expression, this is put in place of the call, and costs little more than nextval.
    CREATE OR REPLACE FUNCTION floeid_next() RETURNS bigint LANGUAGE sql VOLATILE
    RETURN CASE
        WHEN (nextval('floeid_word') # (greatest({clock_millis}, {first_millis}) << {counter_bits}))
            < {per_millisecond}
        THEN {id_of_currval}
        ELSE floeid_next_slowly()
    END;

    -- The start of the ID's tick.
    CREATE OR REPLACE FUNCTION floeid_time(id bigint) RETURNS timestamptz LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN timezone(
        'UTC',
        timestamp 'epoch' + (((id >> {time_shift}) & {tick_mask}) * {unit} + {epoch}) * interval '1 millisecond'
    );

    -- The lowest ID whose time is this one or later.
    CREATE OR REPLACE FUNCTION floeid_min(moment timestamptz) RETURNS bigint LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    RETURN least(
        div(greatest(extract(epoch FROM timezone('UTC', moment)) * 1000 - {epoch}, 0) + {unit} - 0.001, {unit})
            * (1::bigint << {time_shift}),
        9223372036854775807
    )::bigint;

    GRANT EXECUTE ON FUNCTION floeid_next, floeid_next_slowly, floeid_time, floeid_min TO PUBLIC;
END
$install$;
