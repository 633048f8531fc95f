-- Format version 1. Times are milliseconds since 1970, UTC. A row whose `retired_by` is set is no
-- longer visible; it goes with that change, a day after the change was made.

CREATE TABLE changes (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL,
    name    TEXT NOT NULL,
    action  TEXT NOT NULL,
    time    INTEGER NOT NULL
) STRICT;
CREATE INDEX changes_by_time ON changes (time);

CREATE TABLE tables (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    project    TEXT NOT NULL,
    name       TEXT NOT NULL,
    columns    TEXT NOT NULL,
    partitions TEXT NOT NULL,
    comment    TEXT,
    lifecycle  INTEGER,
    view_text  TEXT,
    created    INTEGER NOT NULL,
    modified   INTEGER NOT NULL,
    version    INTEGER NOT NULL DEFAULT 0,
    retired_by INTEGER REFERENCES changes ON DELETE CASCADE
) STRICT;
CREATE UNIQUE INDEX live_tables ON tables (project, name) WHERE retired_by IS NULL;
CREATE INDEX retired_tables ON tables (retired_by) WHERE retired_by IS NOT NULL;

-- `key` is a JSON array of the partition's values as text. A table with no partition columns
-- keeps its files under the key '[]'.
CREATE TABLE partitions (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    table_id   INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE,
    key        TEXT NOT NULL,
    created    INTEGER NOT NULL,
    modified   INTEGER NOT NULL,
    added_by   INTEGER,
    retired_by INTEGER REFERENCES changes ON DELETE CASCADE
) STRICT;
CREATE INDEX partitions_by_key ON partitions (table_id, key, retired_by);
CREATE INDEX retired_partitions ON partitions (retired_by) WHERE retired_by IS NOT NULL;

-- A table's rows are those of its files, in the order of `id`. Paths start at the `data` folder.
CREATE TABLE files (
    id           INTEGER PRIMARY KEY,
    partition_id INTEGER NOT NULL REFERENCES partitions ON DELETE CASCADE,
    path         TEXT NOT NULL UNIQUE,
    rows         INTEGER NOT NULL,
    bytes        INTEGER NOT NULL,
    crc32        INTEGER NOT NULL
) STRICT;
CREATE INDEX files_by_partition ON files (partition_id);

-- A table resource has a `source_table`; every other kind has a `path`.
CREATE TABLE resources (
    project          TEXT NOT NULL,
    name             TEXT NOT NULL,
    kind             TEXT NOT NULL,
    comment          TEXT,
    path             TEXT UNIQUE,
    source_project   TEXT,
    source_table     TEXT,
    source_partition TEXT,
    created          INTEGER NOT NULL,
    modified         INTEGER NOT NULL,
    retired_by       INTEGER REFERENCES changes ON DELETE CASCADE
) STRICT;
CREATE UNIQUE INDEX live_resources ON resources (project, name) WHERE retired_by IS NULL;

-- `resources` is a JSON array of names.
CREATE TABLE functions (
    project    TEXT NOT NULL,
    name       TEXT NOT NULL,
    class_type TEXT NOT NULL,
    resources  TEXT NOT NULL,
    created    INTEGER NOT NULL,
    PRIMARY KEY (project, name)
) STRICT;

-- Files that nothing names any more, until they are deleted.
CREATE TABLE garbage (path TEXT PRIMARY KEY) STRICT;
CREATE TRIGGER file_forgotten AFTER DELETE ON files
BEGIN INSERT INTO garbage VALUES (old.path); END;
CREATE TRIGGER resource_forgotten AFTER DELETE ON resources WHEN old.path IS NOT NULL
BEGIN INSERT INTO garbage VALUES (old.path); END;
