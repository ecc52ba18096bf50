-- What format 2 adds to format 1, for SQLite. It mirrors mysql/002.sql, and runs as one transaction.

ALTER TABLE pk_ledger ADD COLUMN day INTEGER;
ALTER TABLE pk_ledger ADD COLUMN style INTEGER;

CREATE TABLE IF NOT EXISTS pk_latest (
    counter TEXT NOT NULL PRIMARY KEY,
    day INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS pk_code (
    name TEXT NOT NULL PRIMARY KEY,
    code TEXT NOT NULL,
    number INTEGER NOT NULL,
    label TEXT,
    implied INTEGER NOT NULL,
    retired INTEGER NOT NULL,
    moved_to TEXT
) WITHOUT ROWID;
