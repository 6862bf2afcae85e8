CREATE TABLE IF NOT EXISTS launches (
    id TEXT PRIMARY KEY,
    version INTEGER NOT NULL,
    status TEXT NOT NULL,
    sort_key TEXT NOT NULL,
    due INTEGER,
    launch TEXT NOT NULL
) STRICT;
CREATE INDEX IF NOT EXISTS launches_newest ON launches (sort_key);
CREATE INDEX IF NOT EXISTS launches_by_status ON launches (status, sort_key);

CREATE TABLE IF NOT EXISTS erasures (
    id TEXT PRIMARY KEY,
    stage INTEGER NOT NULL,
    sort_key TEXT NOT NULL,
    erasure TEXT NOT NULL
) STRICT;
CREATE INDEX IF NOT EXISTS erasures_newest ON erasures (sort_key);
CREATE INDEX IF NOT EXISTS erasures_by_stage ON erasures (stage);

CREATE TABLE IF NOT EXISTS pin_owners (
    snapshot TEXT,
    slug TEXT,
    generation INTEGER NOT NULL,
    PRIMARY KEY (snapshot, slug)
) STRICT, WITHOUT ROWID;
