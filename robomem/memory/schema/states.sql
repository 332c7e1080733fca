-- Evidence of states: open, on and held.

CREATE TABLE readings (                  -- a run of frames that agreed about a state
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    ingest INTEGER NOT NULL,
    keyframe TEXT NOT NULL REFERENCES keyframes (id),
    track TEXT NOT NULL REFERENCES tracks (id),
    name TEXT NOT NULL,
    first REAL NOT NULL,
    last REAL NOT NULL,
    probability REAL NOT NULL,
    quality REAL NOT NULL
);
CREATE INDEX readings_by_track ON readings (track, first);
CREATE INDEX readings_by_time ON readings (first);
