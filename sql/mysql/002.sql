-- What format 2 adds to format 1, for MySQL and MariaDB. Safe to run again, and beside daemons of
-- any release. On a store that has been used, follow it with 'pkseed upgrade'.

-- `day` is the document's date, in days since 1970. MySQL cannot add a column IF NOT EXISTS.
SET @add_columns = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'pk_ledger' AND column_name = 'day'),
  'DO 0', 'ALTER TABLE pk_ledger ADD COLUMN day INT NULL');
PREPARE add_columns FROM @add_columns;
EXECUTE add_columns;

UPDATE pk_meta SET value = 2
  WHERE name = 'format' AND value = 1 AND NOT EXISTS (SELECT 1 FROM pk_daemon);
