-- What was seen, and from where. The files in this folder make up format 1: see docs/memory-file.md.
-- Times are sensor stamps in seconds since 1970. `ingest` numbers the update that wrote a row.

CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);  -- JSON values

CREATE TABLE visits (
    id TEXT PRIMARY KEY,
    robot TEXT NOT NULL,
    content TEXT NOT NULL,               -- a log's digest; empty for live frames
    start REAL NOT NULL,
    calibration TEXT NOT NULL DEFAULT '',  -- a log's, so that it is not resumed with another
    latest REAL,                         -- the newest frame
    frames INTEGER NOT NULL DEFAULT 0,
    dropped TEXT NOT NULL DEFAULT '{}'   -- JSON counts by reason; with `frames`, where to resume
);

CREATE TABLE keyframes (
    ingest INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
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
CREATE INDEX keyframes_by_visit ON keyframes (visit, ingest);
CREATE INDEX keyframes_by_time ON keyframes (time);
CREATE VIRTUAL TABLE keyframe_places USING rtree (ingest, x0, x1, y0, y1, z0, z1);  -- level frame

CREATE TABLE pictures (keyframe TEXT PRIMARY KEY REFERENCES keyframes (id), jpeg BLOB NOT NULL);

CREATE TABLE waypoints (                 -- a run of frames from one pose
    ingest INTEGER PRIMARY KEY,
    keyframe TEXT NOT NULL REFERENCES keyframes (id),
    first REAL NOT NULL,
    last REAL NOT NULL,
    pose BLOB NOT NULL,                  -- keyframe_from_camera: position, rotation vector; 6 <f4
    lens BLOB NOT NULL,                  -- fx, fy, cx, cy for `depth`: 4 <f4
    depth BLOB NOT NULL,                 -- 12 x 9 samples, u1 in units of 4 cm
    calm INTEGER NOT NULL                -- 1: it fitted the keyframes; 2: and the models saw nothing new
);
CREATE INDEX waypoints_by_time ON waypoints (last);
CREATE INDEX waypoints_by_keyframe ON waypoints (keyframe);

CREATE TABLE sightings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    ingest INTEGER NOT NULL,
    keyframe TEXT NOT NULL REFERENCES keyframes (id),
    time REAL NOT NULL,
    track TEXT NOT NULL REFERENCES tracks (id),  -- a conclusion, which a merge revises
    box TEXT NOT NULL,                   -- JSON [left, top, right, bottom] in the picture
    detector_label TEXT,
    detector_score REAL NOT NULL,
    quality REAL NOT NULL,
    color TEXT NOT NULL,                 -- JSON 8-bit Lab: the median, and perhaps then the accent
    contrast REAL NOT NULL,              -- the distance of that colour from its surroundings'
    stands INTEGER NOT NULL DEFAULT 0,   -- whether it rose from a level top
    labels TEXT,                         -- JSON {name: probability}; NULL if it was not embedded
    points BLOB NOT NULL                 -- in the keyframe's frame: Nx3 <i2 millimetres
);
CREATE INDEX sightings_by_track ON sightings (track, time);
CREATE INDEX sightings_by_quality ON sightings (track, quality DESC);
CREATE INDEX sightings_by_keyframe ON sightings (keyframe);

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
    keyframe TEXT NOT NULL REFERENCES keyframes (id),  -- the visit's newest when the run began
    track TEXT NOT NULL REFERENCES tracks (id),
    first REAL NOT NULL,
    last REAL NOT NULL,
    found INTEGER NOT NULL,              -- 1: it was there; 0: its place was empty
    frames INTEGER NOT NULL,
    hindsight INTEGER NOT NULL DEFAULT 0 -- 1: read from a stored frame when the track was new
);
CREATE INDEX looks_by_track ON looks (track, first);
