CREATE TABLE IF NOT EXISTS floeid_segment_notes (
    biz_tag        VARCHAR(128) NOT NULL PRIMARY KEY,
    format_version BIGINT NOT NULL,
    incarnation    TEXT NOT NULL
)
