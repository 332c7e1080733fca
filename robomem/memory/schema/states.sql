-- Evidence of states: open, on and held.

CREATE TABLE readings (                  -- a run of frames that agreed about a state
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    ingest INTEGER NOT NULL,
    keyframe TEXT NOT NULL REFERENCES keyframes (id),
    track TEXT NOT NULL REFERENCES tracks (id),
    name TEXT NOT NULL,
    first REAL NOT NULL,
    last REAL NOT NULL,
    probability REAL NOT NULL,           -- this and the quality are means over the frames
    quality REAL NOT NULL,
    frames INTEGER NOT NULL DEFAULT 1,
    witnessed INTEGER NOT NULL DEFAULT 0,-- whether the run began with a change before a still camera
    bearing REAL                         -- radians: which way the side of a screen that was read faces
);
CREATE INDEX readings_by_track ON readings (track, first);
CREATE INDEX readings_by_time ON readings (first);

CREATE TABLE watches (                   -- the last try at a track's state, which says when the next is due
    track TEXT PRIMARY KEY REFERENCES tracks (id) ON DELETE CASCADE,
    time REAL NOT NULL,
    look TEXT NOT NULL                   -- JSON
) WITHOUT ROWID;
