-- What format 3 changes in format 2, for SQLite. It mirrors mysql/003.sql, and runs as one transaction.

CREATE TABLE IF NOT EXISTS pk_name (
  kind TEXT NOT NULL,
  spelling TEXT NOT NULL,
  name TEXT NOT NULL,
  folds INTEGER NOT NULL,
  folded TEXT NOT NULL,
  collated TEXT,
  PRIMARY KEY (kind, spelling)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS pk_name_folded ON pk_name (folded);

CREATE TABLE IF NOT EXISTS pk_check (
  name TEXT NOT NULL PRIMARY KEY,
  value INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS pk_tenant (
  scope TEXT NOT NULL,
  counter TEXT NOT NULL,
  used_ms INTEGER,
  unmarked TEXT,
  PRIMARY KEY (scope, counter)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS pk_tenant_unmarked ON pk_tenant (unmarked) WHERE unmarked IS NOT NULL;
CREATE INDEX IF NOT EXISTS pk_log_action ON pk_log (action);

ALTER TABLE pk_ledger ADD COLUMN reference TEXT;

ALTER TABLE pk_definition RENAME COLUMN revision TO written_in;
ALTER TABLE pk_claim RENAME COLUMN type TO tree;
ALTER TABLE pk_rewound RENAME COLUMN counter TO id;
