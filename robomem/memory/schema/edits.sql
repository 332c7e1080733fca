-- What users have corrected, and what keeps the forgotten out: see docs/editing.md.

CREATE TABLE edits (                     -- the newest of a kind holds for all of an object's tracks
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    ingest INTEGER NOT NULL,
    track TEXT NOT NULL REFERENCES tracks (id),
    kind TEXT NOT NULL,                  -- 'label', 'name', 'pieces' or 'places'
    value TEXT                           -- NULL takes a label or name back; a merge has the other id
);
CREATE INDEX edits_by_track ON edits (track);

CREATE TABLE veils (                     -- where a forgotten thing stands, or stood
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    keyframe TEXT REFERENCES keyframes (id),
    points BLOB NOT NULL,                -- Nx3 <f4 in that keyframe's frame; the world's if NULL
    spacing REAL NOT NULL,               -- metres between them
    since REAL NOT NULL,                 -- its place was last seen empty before it came; else 0
    last_seen REAL NOT NULL,
    gone_at REAL,                        -- from then on, only the points that give its bounds are kept
    empty_looks INTEGER NOT NULL DEFAULT 0  -- frames in a row that have seen through it
);

CREATE TABLE forgotten_times (since REAL NOT NULL, until REAL NOT NULL);  -- no frame is taken in
