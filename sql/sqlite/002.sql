-- What format 2 adds to format 1, for SQLite. It mirrors mysql/002.sql, and runs as one transaction.

ALTER TABLE pk_ledger ADD COLUMN day INTEGER;
