-- pkseed's tables, format 1, for MySQL and MariaDB. Safe to run again.
-- An existing pk_seed is left as it is.

-- `value` is the last reserved number. The comment tells pkseed that the table is its own.
-- The collation ignores letter case and, where the server has one that can, keeps accents apart.
CREATE TABLE IF NOT EXISTS pk_seed (
  type VARCHAR(191) CHARACTER SET utf8mb4 /*!80000 COLLATE utf8mb4_0900_as_ci */
    /*M!101001 COLLATE utf8mb4_uca1400_as_ci */ NOT NULL PRIMARY KEY,
  value BIGINT NULL,
  version BIGINT NULL
) ENGINE=InnoDB COMMENT='pkseed';

-- How far each LAYOUT:NODE has reserved its snowflake time.
CREATE TABLE IF NOT EXISTS pk_mark (
  type VARBINARY(64) NOT NULL PRIMARY KEY,
  value BIGINT NULL,
  version BIGINT NULL
) ENGINE=InnoDB;

-- Serial types, rules, layouts, and broadcasts that every daemon must see. `body` is JSON.
CREATE TABLE IF NOT EXISTS pk_definition (
  kind VARBINARY(16) NOT NULL,
  name VARBINARY(800) NOT NULL,
  body TEXT CHARACTER SET utf8mb4 NOT NULL,
  revision BIGINT NOT NULL,
  PRIMARY KEY (kind, name),
  KEY (revision)
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

-- Each daemon's heartbeat, and its lease on a snowflake node.
CREATE TABLE IF NOT EXISTS pk_daemon (
  owner VARBINARY(32) NOT NULL PRIMARY KEY,
  run BIGINT NOT NULL,
  node INT NULL UNIQUE,
  host VARCHAR(255) CHARACTER SET utf8mb4 NOT NULL,
  version VARCHAR(32) NOT NULL,
  beat BIGINT NOT NULL,
  swept BIGINT NOT NULL,
  seen_ms BIGINT NOT NULL,
  expires_ms BIGINT NOT NULL
) ENGINE=InnoDB;

-- One row for each request that had a key. Gapless rows never expire.
CREATE TABLE IF NOT EXISTS pk_ledger (
  space VARBINARY(800) NOT NULL,
  request_key VARBINARY(800) NOT NULL,
  arguments VARBINARY(512) NOT NULL,
  counter VARBINARY(800) NOT NULL,
  first_number BIGINT NOT NULL,
  last_number BIGINT NOT NULL,
  prefix VARBINARY(128) NOT NULL,
  suffix VARBINARY(128) NOT NULL,
  width INT NOT NULL,
  issued_ms BIGINT NOT NULL,
  expires_ms BIGINT NULL,
  PRIMARY KEY (space, request_key),
  KEY (counter, last_number),
  KEY (expires_ms)
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE TABLE IF NOT EXISTS pk_void (
  counter VARBINARY(800) NOT NULL,
  number BIGINT NOT NULL,
  reason TEXT CHARACTER SET utf8mb4 NOT NULL,
  who TEXT CHARACTER SET utf8mb4 NOT NULL,
  voided_ms BIGINT NOT NULL,
  PRIMARY KEY (counter, number)
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

-- Grade codes given by hand, which no counter covers.
CREATE TABLE IF NOT EXISTS pk_claim (
  type VARBINARY(800) NOT NULL,
  code VARCHAR(100) CHARACTER SET ascii COLLATE ascii_general_ci NOT NULL,
  PRIMARY KEY (type, code)
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

-- Counters found below what a daemon had reserved. No daemon reserves from them.
CREATE TABLE IF NOT EXISTS pk_rewound (
  counter VARBINARY(800) NOT NULL PRIMARY KEY,
  reached BIGINT NOT NULL
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE TABLE IF NOT EXISTS pk_log (
  at_ms BIGINT NOT NULL,
  revision BIGINT NOT NULL,
  who TEXT NOT NULL,
  action VARCHAR(32) NOT NULL,
  subject TEXT NOT NULL,
  old_state TEXT NOT NULL,
  new_state TEXT NOT NULL,
  PRIMARY KEY (at_ms, revision)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

CREATE TABLE IF NOT EXISTS pk_meta (
  name VARBINARY(32) NOT NULL PRIMARY KEY,
  value BIGINT NOT NULL
) ENGINE=InnoDB;

-- Last, so that a format row means that every table is there.
INSERT IGNORE INTO pk_meta (name, value) VALUES ('created', 0), ('revision', 0), ('format', 1);
