CREATE TABLE IF NOT EXISTS history (
    slug TEXT NOT NULL,
    key TEXT NOT NULL,
    label TEXT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (slug, key)
) STRICT;

-- The record of a file that format 1 stored has no sort key.
CREATE INDEX IF NOT EXISTS media_by_time ON media (coalesce(media ->> 'sortKey', ' ' || digest));
