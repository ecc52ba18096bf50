-- pkseed's tables, format 1, for SQLite. Safe to run again.
-- They mirror mysql/001.sql, which says what each one holds.

-- The constraint's name tells pkseed that the table is its own.
CREATE TABLE IF NOT EXISTS pk_seed (
  type TEXT COLLATE NOCASE NOT NULL CONSTRAINT made_by_pkseed PRIMARY KEY,
  value INTEGER,
  version INTEGER
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS pk_mark (
  type TEXT NOT NULL PRIMARY KEY,
  value INTEGER,
  version INTEGER
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS pk_definition (
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  body TEXT NOT NULL,
  revision INTEGER NOT NULL,
  PRIMARY KEY (kind, name)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS pk_definition_revision ON pk_definition (revision);

CREATE TABLE IF NOT EXISTS pk_daemon (
  owner TEXT NOT NULL PRIMARY KEY,
  run INTEGER NOT NULL,
  node INTEGER UNIQUE,
  host TEXT NOT NULL,
  version TEXT NOT NULL,
  beat INTEGER NOT NULL,
  swept INTEGER NOT NULL,
  seen_ms INTEGER NOT NULL,
  expires_ms INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS pk_ledger (
  space TEXT NOT NULL,
  request_key TEXT NOT NULL,
  arguments TEXT NOT NULL,
  counter TEXT NOT NULL,
  first_number INTEGER NOT NULL,
  last_number INTEGER NOT NULL,
  prefix TEXT NOT NULL,
  suffix TEXT NOT NULL,
  width INTEGER NOT NULL,
  issued_ms INTEGER NOT NULL,
  expires_ms INTEGER,
  PRIMARY KEY (space, request_key)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS pk_ledger_counter ON pk_ledger (counter, last_number);
CREATE INDEX IF NOT EXISTS pk_ledger_expiry ON pk_ledger (expires_ms);

CREATE TABLE IF NOT EXISTS pk_void (
  counter TEXT NOT NULL,
  number INTEGER NOT NULL,
  reason TEXT NOT NULL,
  who TEXT NOT NULL,
  voided_ms INTEGER NOT NULL,
  PRIMARY KEY (counter, number)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS pk_claim (
  type TEXT NOT NULL,
  code TEXT COLLATE NOCASE NOT NULL,
  PRIMARY KEY (type, code)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS pk_rewound (
  counter TEXT NOT NULL PRIMARY KEY,
  reached INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS pk_log (
  at_ms INTEGER NOT NULL,
  revision INTEGER NOT NULL,
  who TEXT NOT NULL,
  action TEXT NOT NULL,
  subject TEXT NOT NULL,
  old_state TEXT NOT NULL,
  new_state TEXT NOT NULL,
  PRIMARY KEY (at_ms, revision)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS pk_meta (
  name TEXT NOT NULL PRIMARY KEY,
  value INTEGER NOT NULL
) WITHOUT ROWID;

INSERT OR IGNORE INTO pk_meta (name, value) VALUES ('created', 0), ('revision', 0), ('format', 1);
