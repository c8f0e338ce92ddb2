CREATE TABLE IF NOT EXISTS floeid_leases (
    service           VARCHAR(64) NOT NULL,
    node              BIGINT NOT NULL,
    format_version    BIGINT NOT NULL,
    version           BIGINT NOT NULL,
    token             BIGINT NOT NULL,
    reserved_until_ms BIGINT NOT NULL,
    holder_host       VARCHAR(255),
    holder_ip         VARCHAR(255),
    holder_pid        BIGINT,
    layout            TEXT,
    PRIMARY KEY (service, node)
)
