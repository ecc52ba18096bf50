-- pkseed's tables for PostgreSQL. Safe to run again. An existing pk_seed is left as it is.
-- sql/mysql says what each table is for. Text is compared and sorted by its bytes.

-- Daemons that start together take turns.
SELECT pg_advisory_xact_lock(hashtext('pkseed'));

-- `value` is the last reserved number. The constraint's name tells pkseed that the table is its own,
-- and so finds a row by lower(type), which under this collation folds A to Z alone.
-- Half of each page stays free, so that a row's next version lies beside it and the table does not grow.
DO $$
BEGIN
  IF to_regclass('pk_seed') IS NULL THEN
    CREATE TABLE pk_seed (
      type text COLLATE "C" PRIMARY KEY CONSTRAINT made_by_pkseed CHECK (char_length(type) <= 191),
      value bigint,
      version bigint
    ) WITH (fillfactor = 50);
    CREATE UNIQUE INDEX pk_seed_folded ON pk_seed (lower(type));
  END IF;
END
$$;

CREATE TABLE IF NOT EXISTS pk_mark (
  type text COLLATE "C" PRIMARY KEY,
  value bigint,
  version bigint
) WITH (fillfactor = 50);

CREATE TABLE IF NOT EXISTS pk_definition (
  kind text COLLATE "C",
  name text COLLATE "C",
  body text COLLATE "C" NOT NULL,
  written_in bigint NOT NULL,
  PRIMARY KEY (kind, name)
);
CREATE INDEX IF NOT EXISTS pk_definition_revision ON pk_definition (written_in);

CREATE TABLE IF NOT EXISTS pk_daemon (
  owner text COLLATE "C" PRIMARY KEY,
  run bigint NOT NULL,
  node int UNIQUE,
  host text COLLATE "C" NOT NULL,
  version text COLLATE "C" NOT NULL,
  beat bigint NOT NULL,
  swept bigint NOT NULL,
  seen_ms bigint NOT NULL,
  expires_ms bigint NOT NULL
) WITH (fillfactor = 50);

CREATE TABLE IF NOT EXISTS pk_ledger (
  space text COLLATE "C",
  request_key text COLLATE "C",
  arguments text COLLATE "C" NOT NULL,
  counter text COLLATE "C" NOT NULL,
  first_number bigint NOT NULL,
  last_number bigint NOT NULL,
  prefix text COLLATE "C" NOT NULL,
  suffix text COLLATE "C" NOT NULL,
  width int NOT NULL,
  issued_ms bigint NOT NULL,
  expires_ms bigint,
  day int,
  style int,
  reference text COLLATE "C",
  PRIMARY KEY (space, request_key)
);
CREATE INDEX IF NOT EXISTS pk_ledger_counter ON pk_ledger (counter, last_number);
CREATE INDEX IF NOT EXISTS pk_ledger_expiry ON pk_ledger (expires_ms) WHERE expires_ms IS NOT NULL;

-- While ANALYZE samples the ledger, no old version of a counter's row can be freed, and pk_seed
-- grows. A tenth of the usual sample keeps that short. The largest column setting decides it.
ALTER TABLE pk_ledger
  ALTER space SET STATISTICS 10,
  ALTER request_key SET STATISTICS 10,
  ALTER arguments SET STATISTICS 10,
  ALTER counter SET STATISTICS 10,
  ALTER first_number SET STATISTICS 10,
  ALTER last_number SET STATISTICS 10,
  ALTER prefix SET STATISTICS 10,
  ALTER suffix SET STATISTICS 10,
  ALTER width SET STATISTICS 10,
  ALTER issued_ms SET STATISTICS 10,
  ALTER expires_ms SET STATISTICS 10,
  ALTER day SET STATISTICS 10,
  ALTER style SET STATISTICS 10,
  ALTER reference SET STATISTICS 10;

CREATE TABLE IF NOT EXISTS pk_void (
  counter text COLLATE "C",
  number bigint,
  reason text COLLATE "C" NOT NULL,
  who text COLLATE "C" NOT NULL,
  voided_ms bigint NOT NULL,
  PRIMARY KEY (counter, number)
);

CREATE TABLE IF NOT EXISTS pk_claim (
  tree text COLLATE "C",
  code text COLLATE "C",
  PRIMARY KEY (tree, code)
);
CREATE UNIQUE INDEX IF NOT EXISTS pk_claim_folded ON pk_claim (tree, lower(code));

CREATE TABLE IF NOT EXISTS pk_rewound (
  id text COLLATE "C" PRIMARY KEY,
  reached bigint NOT NULL
);

CREATE TABLE IF NOT EXISTS pk_log (
  at_ms bigint,
  revision bigint,
  who text COLLATE "C" NOT NULL,
  action text COLLATE "C" NOT NULL,
  subject text COLLATE "C" NOT NULL,
  old_state text COLLATE "C" NOT NULL,
  new_state text COLLATE "C" NOT NULL,
  PRIMARY KEY (at_ms, revision)
);
CREATE INDEX IF NOT EXISTS pk_log_action ON pk_log (action);

CREATE TABLE IF NOT EXISTS pk_latest (
  counter text COLLATE "C" PRIMARY KEY,
  day int NOT NULL
) WITH (fillfactor = 50);

CREATE TABLE IF NOT EXISTS pk_code (
  name text COLLATE "C" PRIMARY KEY,
  code text COLLATE "C" NOT NULL,
  number bigint NOT NULL,
  label text COLLATE "C",
  implied smallint NOT NULL,
  retired smallint NOT NULL,
  moved_to text COLLATE "C"
);

CREATE TABLE IF NOT EXISTS pk_name (
  kind text COLLATE "C",
  spelling text COLLATE "C",
  name text COLLATE "C" NOT NULL,
  folds smallint NOT NULL,
  folded text COLLATE "C" NOT NULL,
  collated text COLLATE "C",
  PRIMARY KEY (kind, spelling)
);
CREATE INDEX IF NOT EXISTS pk_name_folded ON pk_name (folded);

CREATE TABLE IF NOT EXISTS pk_check (
  name text COLLATE "C" PRIMARY KEY,
  value bigint NOT NULL
) WITH (fillfactor = 50);

CREATE TABLE IF NOT EXISTS pk_tenant (
  scope text COLLATE "C",
  counter text COLLATE "C",
  used_ms bigint,
  unmarked text COLLATE "C",
  PRIMARY KEY (scope, counter)
);
CREATE INDEX IF NOT EXISTS pk_tenant_unmarked ON pk_tenant (unmarked) WHERE unmarked IS NOT NULL;

CREATE TABLE IF NOT EXISTS pk_meta (
  name text COLLATE "C" PRIMARY KEY,
  value bigint NOT NULL
) WITH (fillfactor = 50);

-- Last, so that a format row means that every table is there. The first daemon to start gives the
-- store its ID, and raises the format to 3.
INSERT INTO pk_meta (name, value) VALUES ('created', 0), ('revision', 0), ('format', 2)
  ON CONFLICT DO NOTHING;
