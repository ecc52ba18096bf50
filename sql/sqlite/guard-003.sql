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
