-- Tables of their own, because a release of format 1 fills every column of the ones that it knows.

-- A placement counts only while its state revision is the article's.
CREATE TABLE IF NOT EXISTS placements (
    slug TEXT PRIMARY KEY,
    parent TEXT,
    sibling_order INTEGER NOT NULL,
    -- Live, and not unlisted.
    is_shown INTEGER NOT NULL,
    placement TEXT NOT NULL
) STRICT;
CREATE INDEX IF NOT EXISTS placements_by_parent ON placements (parent, sibling_order, slug) WHERE parent IS NOT NULL;
CREATE INDEX IF NOT EXISTS placements_shown ON placements (parent) WHERE is_shown;

CREATE TABLE IF NOT EXISTS addresses (key TEXT, slug TEXT, PRIMARY KEY (key, slug)) STRICT, WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS addresses_by_slug ON addresses (slug);

CREATE TABLE IF NOT EXISTS claims (key TEXT PRIMARY KEY, slug TEXT NOT NULL, version INTEGER NOT NULL) STRICT, WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS voided_claims (slug TEXT PRIMARY KEY, count INTEGER NOT NULL) STRICT;

-- Those of each live snapshot that has any.
CREATE TABLE IF NOT EXISTS live_details (slug TEXT PRIMARY KEY, details TEXT NOT NULL) STRICT;

-- Its columns are those of the same name in editions.
CREATE TABLE IF NOT EXISTS tagged (
    slug TEXT NOT NULL,
    locale TEXT NOT NULL,
    tag_slug TEXT NOT NULL,
    position TEXT NOT NULL,
    at TEXT NOT NULL,
    tag TEXT NOT NULL,
    PRIMARY KEY (slug, locale, tag_slug)
) STRICT;
CREATE INDEX IF NOT EXISTS tagged_newest ON tagged (locale, tag_slug, position);
CREATE INDEX IF NOT EXISTS tagged_names ON tagged (locale, tag_slug, at DESC);
