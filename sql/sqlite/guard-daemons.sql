-- guard.db: what format 1 gained after 1.0. Safe to run again. The format stays 1, since a daemon
-- that does not know these tables loses nothing by them.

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
