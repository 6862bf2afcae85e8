-- Large values come last in a row, so that reading the others does not walk over them.
CREATE TABLE articles (
    slug TEXT PRIMARY KEY,
    public_id TEXT NOT NULL UNIQUE,
    state TEXT NOT NULL,
    draft_revision INTEGER NOT NULL,
    published_revision INTEGER NOT NULL,
    state_revision INTEGER NOT NULL,
    -- Kept after a withdrawal, so that a link to the next page of a list keeps working.
    position TEXT,
    first_published_at TEXT NOT NULL DEFAULT 'null',
    live TEXT NOT NULL DEFAULT 'null',
    last TEXT NOT NULL DEFAULT 'null',
    -- The time of the pending schedule.
    due INTEGER,
    schedules TEXT NOT NULL DEFAULT '{}',
    -- A save writes the rest.
    present INTEGER NOT NULL DEFAULT 0,
    drifted INTEGER NOT NULL DEFAULT 0,
    editing TEXT NOT NULL DEFAULT '{}',
    topic_slug TEXT NOT NULL DEFAULT '',
    topic TEXT NOT NULL DEFAULT '',
    titles TEXT NOT NULL DEFAULT '',
    annotations TEXT NOT NULL DEFAULT '',
    draft TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE INDEX articles_changed ON articles (slug) WHERE draft_revision != published_revision;
CREATE INDEX articles_drifted ON articles (slug) WHERE drifted;
CREATE INDEX articles_scheduled ON articles (slug) WHERE due IS NOT NULL;
CREATE INDEX articles_due ON articles (due) WHERE due IS NOT NULL;
CREATE INDEX articles_by_state ON articles (state, slug);
CREATE INDEX articles_by_topic ON articles (topic_slug, slug);
CREATE INDEX articles_live ON articles (state, public_id, slug);

CREATE TABLE title_terms (term TEXT, slug TEXT, PRIMARY KEY (term, slug)) STRICT, WITHOUT ROWID;
CREATE INDEX title_terms_by_slug ON title_terms (slug);

-- The public part of each live snapshot.
CREATE TABLE editions (
    slug TEXT NOT NULL,
    locale TEXT NOT NULL,
    position TEXT NOT NULL,
    at TEXT NOT NULL,
    topic_slug TEXT NOT NULL,
    topic TEXT NOT NULL,
    title TEXT NOT NULL,
    description TEXT NOT NULL,
    reading_minutes INTEGER NOT NULL,
    sources TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (slug, locale)
) STRICT;
CREATE INDEX editions_newest ON editions (locale, position);
CREATE INDEX editions_by_topic ON editions (locale, topic_slug, position);
CREATE INDEX editions_topic_names ON editions (locale, topic_slug, at DESC);

CREATE TABLE aliases (
    key TEXT NOT NULL,
    slug TEXT NOT NULL,
    locale TEXT NOT NULL,
    PRIMARY KEY (key, slug, locale)
) STRICT, WITHOUT ROWID;
CREATE INDEX aliases_by_slug ON aliases (slug);

CREATE TABLE media (digest TEXT PRIMARY KEY, released INTEGER NOT NULL, media TEXT NOT NULL) STRICT;

CREATE TABLE blobs (key TEXT PRIMARY KEY, bytes BLOB NOT NULL) STRICT;

CREATE TABLE events (
    position INTEGER PRIMARY KEY,
    logged_at INTEGER NOT NULL,
    slug TEXT NOT NULL,
    state_revision INTEGER NOT NULL,
    key TEXT,
    snapshot TEXT,
    event TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_time ON events (logged_at);
CREATE INDEX events_by_article ON events (slug, state_revision);
CREATE INDEX events_by_key ON events (slug, key) WHERE key IS NOT NULL;
CREATE INDEX events_by_snapshot ON events (snapshot);

CREATE TABLE receipts (slug TEXT, key TEXT, at INTEGER NOT NULL, receipt TEXT NOT NULL, PRIMARY KEY (slug, key)) STRICT;
CREATE INDEX receipts_by_time ON receipts (at);

CREATE TABLE consumers (name TEXT PRIMARY KEY, version INTEGER NOT NULL, progress TEXT NOT NULL) STRICT;

CREATE TABLE pins (snapshot TEXT PRIMARY KEY, at INTEGER NOT NULL, condemned INTEGER NOT NULL) STRICT;
CREATE INDEX pins_by_time ON pins (at);
