-- Format 1 of the memory file; docs/memory-file.md describes it.
-- Times are sensor stamps in seconds since 1970. `ingest` numbers the update that wrote a row.

CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);  -- JSON values

-- Evidence: what was seen, and from where.

CREATE TABLE visits (
    id TEXT PRIMARY KEY,
    robot TEXT NOT NULL,
    content TEXT NOT NULL,               -- a log's digest; empty for live frames
    start REAL NOT NULL,
    latest REAL,                         -- the newest frame
    frames INTEGER NOT NULL DEFAULT 0,
    dropped TEXT NOT NULL DEFAULT '{}'   -- JSON counts by reason; with `frames`, where to resume
);

CREATE TABLE keyframes (
    id TEXT PRIMARY KEY,
    ingest INTEGER NOT NULL UNIQUE,
    visit TEXT NOT NULL REFERENCES visits,
    time REAL NOT NULL,
    camera TEXT NOT NULL,
    map TEXT NOT NULL,
    pose BLOB NOT NULL,                  -- world_from_camera of the upright picture: 4x4 <f8
    intrinsics TEXT NOT NULL,            -- JSON [fx, fy, cx, cy] for `width` x `height`
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    floor_below REAL,                    -- metres from the camera down to the floor in its view
    depth BLOB NOT NULL                  -- 16-bit PNG in millimetres, smaller than the picture
);

CREATE TABLE pictures (keyframe TEXT PRIMARY KEY REFERENCES keyframes, jpeg BLOB NOT NULL);

CREATE TABLE waypoints (
    ingest INTEGER PRIMARY KEY,
    keyframe TEXT NOT NULL REFERENCES keyframes,
    time REAL NOT NULL,
    position BLOB NOT NULL               -- of the camera, in the keyframe's frame: 3 <f8
);

CREATE TABLE sightings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    ingest INTEGER NOT NULL,
    keyframe TEXT NOT NULL REFERENCES keyframes,
    time REAL NOT NULL,
    track TEXT NOT NULL REFERENCES tracks,  -- a conclusion, which a merge revises
    box TEXT NOT NULL,                   -- JSON [left, top, right, bottom] in the picture
    detector_label TEXT,
    detector_score REAL NOT NULL,
    quality REAL NOT NULL,
    color TEXT NOT NULL,                 -- JSON 8-bit Lab
    labels TEXT,                         -- JSON {name: probability}; NULL if it was not embedded
    points BLOB NOT NULL                 -- in the keyframe's frame: Nx3 <i2 millimetres
);
CREATE INDEX sightings_by_track ON sightings (track, time);

CREATE TABLE crops (sighting INTEGER PRIMARY KEY REFERENCES sightings, jpeg BLOB NOT NULL);

CREATE TABLE embeddings (
    sighting INTEGER NOT NULL REFERENCES sightings,
    model TEXT NOT NULL,
    baseline REAL NOT NULL,
    vector BLOB NOT NULL,                -- <f2
    PRIMARY KEY (sighting, model)
);

CREATE TABLE looks (                     -- a run of frames that agreed about a track's place
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    ingest INTEGER NOT NULL,
    keyframe TEXT NOT NULL REFERENCES keyframes,  -- the visit's newest when the run began
    track TEXT NOT NULL REFERENCES tracks,
    first REAL NOT NULL,
    last REAL NOT NULL,
    found INTEGER NOT NULL,              -- 1: depth met it; 0: depth went through its place
    frames INTEGER NOT NULL
);
CREATE INDEX looks_by_track ON looks (track, first);

-- Conclusions: derived from the evidence, and revised as more arrives.

CREATE TABLE tracks (                    -- one thing in one place
    id TEXT PRIMARY KEY,
    object TEXT NOT NULL,                -- the id of the thing's first track
    merged_into TEXT REFERENCES tracks,
    shown INTEGER NOT NULL DEFAULT 0,    -- whether it counts as an object
    label TEXT,
    role TEXT,
    confidence REAL,
    votes TEXT,                          -- JSON {name: share}
    position TEXT,                       -- JSON [x, y, z] in the world
    size TEXT,
    support TEXT REFERENCES tracks,
    first_seen REAL,
    gone_at REAL,                        -- the first of the empty looks that made it missing
    x0 REAL, y0 REAL, z0 REAL, x1 REAL, y1 REAL, z1 REAL  -- bounds in the level frame
);
CREATE INDEX tracks_by_object ON tracks (object, first_seen);
CREATE INDEX tracks_by_place ON tracks (x0, x1, y0, y1) WHERE merged_into IS NULL;
