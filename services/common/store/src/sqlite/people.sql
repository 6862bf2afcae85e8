CREATE TABLE IF NOT EXISTS audit (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    logged_at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    slug TEXT,
    entry TEXT NOT NULL
) STRICT;
CREATE INDEX IF NOT EXISTS audit_by_time ON audit (logged_at);
CREATE INDEX IF NOT EXISTS audit_by_actor ON audit (actor);
CREATE INDEX IF NOT EXISTS audit_by_slug ON audit (slug);

CREATE TABLE IF NOT EXISTS passes (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    actor TEXT NOT NULL,
    sort_key TEXT NOT NULL,
    expires INTEGER NOT NULL,
    pass TEXT NOT NULL
) STRICT;
CREATE INDEX IF NOT EXISTS passes_newest ON passes (kind, sort_key);
CREATE INDEX IF NOT EXISTS passes_by_expiry ON passes (expires);
