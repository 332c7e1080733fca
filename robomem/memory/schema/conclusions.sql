-- What follows from the evidence. It is revised as more arrives.

CREATE TABLE tracks (                    -- one thing in one place
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    object TEXT NOT NULL,                -- the id of one of the thing's tracks, as a rule the first
    follows TEXT REFERENCES tracks (id), -- the same thing in an earlier place
    linked_at REAL,                      -- when that was concluded; NULL if it is not to be revised
    merged_into TEXT REFERENCES tracks (id),
    revised INTEGER NOT NULL DEFAULT 0,  -- the ingest number at which its label or views last changed
    shown INTEGER NOT NULL DEFAULT 0,    -- whether it counts as an object
    latent INTEGER NOT NULL DEFAULT 0,   -- a nameless thing, which counts if it is a known one moved
    label TEXT,
    role TEXT,
    confidence REAL,
    votes TEXT,                          -- JSON {name: share}
    given_label TEXT,                    -- a user's, which outranks `label`
    name TEXT,                           -- a user's
    position TEXT,                       -- JSON [x, y, z] in the world
    size TEXT,
    span REAL,
    support TEXT REFERENCES tracks (id),
    container TEXT REFERENCES tracks (id),
    part_of TEXT REFERENCES tracks (id), -- the container whose open door or drawer it is
    gone_at REAL                         -- that of its last stay
);
CREATE INDEX tracks_by_object ON tracks (object);
CREATE INDEX tracks_by_revision ON tracks (revised);
CREATE INDEX tracks_by_link ON tracks (linked_at) WHERE linked_at IS NOT NULL;
CREATE INDEX tracks_by_leader ON tracks (follows) WHERE follows IS NOT NULL;
CREATE INDEX tracks_by_merge ON tracks (merged_into) WHERE merged_into IS NOT NULL;
CREATE INDEX tracks_by_support ON tracks (support) WHERE support IS NOT NULL;
CREATE INDEX tracks_by_container ON tracks (container) WHERE container IS NOT NULL;
CREATE INDEX tracks_by_whole ON tracks (part_of) WHERE part_of IS NOT NULL;
-- Bounds in the level frame, and the time until which a track has not gone.
CREATE VIRTUAL TABLE track_places USING rtree (number, x0, x1, y0, y1, z0, z1, t0, t1);

CREATE TABLE stays (                     -- an unbroken time in which a track was in its place
    track TEXT NOT NULL REFERENCES tracks (id),
    first_seen REAL NOT NULL,
    last_seen REAL NOT NULL,
    gone_at REAL,                        -- the first of the empty looks that ended it
    empty_before REAL,                   -- the last of those that came before it
    PRIMARY KEY (track, first_seen)
) WITHOUT ROWID;
CREATE INDEX stays_by_start ON stays (first_seen);
CREATE INDEX stays_by_end ON stays (gone_at) WHERE gone_at IS NOT NULL;
