-- What format 2 adds to format 1, for MySQL and MariaDB. Safe to run again.

-- The latest document date of each counter of an ordered type. Days count from 1970.
CREATE TABLE IF NOT EXISTS pk_latest (
    counter VARBINARY(800) NOT NULL PRIMARY KEY,
    day INT NOT NULL
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

-- Every code of a registered tree. `name` is the tree, the depth and the plain code, and `code` is as
-- it is printed. `retired` is the depth of the code that it was retired with.
CREATE TABLE IF NOT EXISTS pk_code (
    name VARBINARY(900) NOT NULL PRIMARY KEY,
    code VARCHAR(128) NOT NULL,
    number BIGINT NOT NULL,
    label VARCHAR(800) NULL,
    implied TINYINT NOT NULL,
    retired TINYINT NOT NULL,
    moved_to VARCHAR(128) NULL
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4;

-- `day` is the document's date, and `style` the base, check and scrambling of its number.
-- MySQL cannot add a column IF NOT EXISTS.
SET @add_columns = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'pk_ledger' AND column_name = 'day'),
  'DO 0', 'ALTER TABLE pk_ledger ADD COLUMN day INT NULL, ADD COLUMN style INT NULL');
PREPARE add_columns FROM @add_columns;
EXECUTE add_columns;
