-- What format 3 changes in format 2, for MySQL and MariaDB. Safe to run again.
-- Daemons of 1.0 and 1.1 stop reserving once it has run. The next daemon to start does the rest.

-- Every spelling of a type or a scope, and the first spelling of its name. Rows are only added.
-- `folded` and `collated` are digests of the spelling as Unicode and as pk_seed compare it.
-- `folds` is 0 for a name that other spellings reach only once it is defined.
CREATE TABLE IF NOT EXISTS pk_name (
  kind VARBINARY(16) NOT NULL,
  spelling VARBINARY(800) NOT NULL,
  name VARBINARY(800) NOT NULL,
  folds TINYINT NOT NULL,
  folded VARBINARY(32) NOT NULL,
  collated VARBINARY(32) NULL,
  PRIMARY KEY (kind, spelling),
  KEY (folded),
  KEY (collated)
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

-- How daemons notice a restore or another server, and the freeze that follows. Its name sorts first, so a
-- dump loads it before any other of our tables.
CREATE TABLE IF NOT EXISTS pk_check (
  name VARBINARY(64) NOT NULL PRIMARY KEY,
  value BIGINT NOT NULL
) ENGINE=InnoDB;

-- Finds a scope's rows of pk_seed, and its trees. `counter` is a row's key, or a tab and a tree's type, or
-- empty for the scope itself. `unmarked` is set for a scope of a type with exact_scopes.
CREATE TABLE IF NOT EXISTS pk_tenant (
  scope VARBINARY(800) NOT NULL,
  counter VARBINARY(800) NOT NULL,
  used_ms BIGINT NULL,
  unmarked VARBINARY(800) NULL,
  PRIMARY KEY (scope, counter),
  KEY (unmarked)
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

-- Finds the reasons and labels in the log, when a scope is erased.
SET @add_index = IF(EXISTS (SELECT 1 FROM information_schema.statistics
    WHERE table_schema = DATABASE() AND table_name = 'pk_log' AND index_name = 'pk_log_action'),
  'DO 0', 'ALTER TABLE pk_log ADD KEY pk_log_action (action)');
PREPARE add_index FROM @add_index;
EXECUTE add_index;

-- The reference of the granted range that the numbers came from.
SET @add_column = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'pk_ledger' AND column_name = 'reference'),
  'DO 0', 'ALTER TABLE pk_ledger ADD reference VARBINARY(100) NULL');
PREPARE add_column FROM @add_column;
EXECUTE add_column;

-- The fence. Version 1.0 does not look at the format while it runs, but each of its definitions,
-- claims and reservations names one of these columns. MySQL cannot rename a column IF EXISTS.
SET @rename_column = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'pk_definition' AND column_name = 'revision'),
  'ALTER TABLE pk_definition CHANGE revision written_in BIGINT NOT NULL', 'DO 0');
PREPARE rename_column FROM @rename_column;
EXECUTE rename_column;

SET @rename_column = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'pk_claim' AND column_name = 'type'),
  'ALTER TABLE pk_claim CHANGE type tree VARBINARY(800) NOT NULL', 'DO 0');
PREPARE rename_column FROM @rename_column;
EXECUTE rename_column;

SET @rename_column = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'pk_rewound' AND column_name = 'counter'),
  'ALTER TABLE pk_rewound CHANGE counter id VARBINARY(800) NOT NULL', 'DO 0');
PREPARE rename_column FROM @rename_column;
EXECUTE rename_column;
