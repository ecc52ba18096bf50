-- What format 3 adds to a guard.db of format 1; there was no format 2. Safe to run again.
-- The version is raised later, once its counters go by the store's names.

-- The daemons that this one has seen, so that a restore cannot hide one.
CREATE TABLE IF NOT EXISTS daemon (
  owner TEXT NOT NULL PRIMARY KEY,
  beat INTEGER NOT NULL,
  seen_ms INTEGER NOT NULL,
  node INTEGER NOT NULL,
  recoveries INTEGER NOT NULL
) WITHOUT ROWID;

-- Counters that were found pruned. They stay in `reached` for as long as a restore may bring them back.
CREATE TABLE IF NOT EXISTS pruned (
  counter TEXT NOT NULL PRIMARY KEY,
  since_ms INTEGER NOT NULL
) WITHOUT ROWID;

-- The store and its server as of the last heartbeat, and how far `definition` follows the store.
CREATE TABLE IF NOT EXISTS visit (
  only_row INTEGER NOT NULL PRIMARY KEY,
  store INTEGER NOT NULL DEFAULT 0,
  server INTEGER NOT NULL DEFAULT 0,
  started INTEGER NOT NULL DEFAULT 0,
  weak INTEGER NOT NULL DEFAULT 0,
  awaits_recovery INTEGER NOT NULL DEFAULT 0,
  recoveries INTEGER NOT NULL,
  revision INTEGER NOT NULL DEFAULT 0
);
INSERT OR IGNORE INTO visit (only_row, recoveries) SELECT 1, coalesce(max(recoveries), 0) FROM daemon;

-- A copy of pk_definition, but for its broadcasts.
CREATE TABLE IF NOT EXISTS definition (
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  body TEXT NOT NULL,
  revision INTEGER NOT NULL,
  PRIMARY KEY (kind, name)
) WITHOUT ROWID;

-- The names that this daemon has used, and the codes that were claimed by hand through it.
CREATE TABLE IF NOT EXISTS note (
  kind INTEGER NOT NULL,
  text TEXT NOT NULL,
  detail TEXT NOT NULL,
  PRIMARY KEY (kind, text, detail)
) WITHOUT ROWID;
