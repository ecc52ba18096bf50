-- guard.db: the daemons that this one has seen, so that a restore cannot hide one. Safe to run again.
-- The format stays 1, since a daemon that does not know this table loses nothing by it.

CREATE TABLE IF NOT EXISTS daemon (
  owner TEXT NOT NULL PRIMARY KEY,
  beat INTEGER NOT NULL,
  seen_ms INTEGER NOT NULL,
  node INTEGER NOT NULL
) WITHOUT ROWID;
