-- guard.db, format 1: what one daemon remembers outside its store.

CREATE TABLE identity (
  owner TEXT NOT NULL,
  beat INTEGER NOT NULL
);

-- The highest number reserved from each counter, and the stamp of its last reset by then.
CREATE TABLE reached (
  counter TEXT NOT NULL PRIMARY KEY,
  value INTEGER NOT NULL,
  reset INTEGER NOT NULL
) WITHOUT ROWID;

INSERT INTO identity VALUES (lower(hex(randomblob(16))), 0);
PRAGMA user_version = 1;
