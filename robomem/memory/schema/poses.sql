-- Jumps in the poses, and the frames that wait for one to be confirmed.

CREATE TABLE jumps (                     -- a move of the map that no user has overruled
    ingest INTEGER PRIMARY KEY,
    visit TEXT NOT NULL REFERENCES visits ON DELETE CASCADE,
    time REAL NOT NULL,                  -- of the first frame after it
    first INTEGER NOT NULL,              -- the ingest numbers of the keyframes that were moved
    last INTEGER NOT NULL,
    motion BLOB NOT NULL                 -- new_from_old, in the world frame: 4x4 <f8
);

CREATE TABLE doubts (                    -- a viewpoint of the frames that are being left out
    id INTEGER PRIMARY KEY,
    visit TEXT NOT NULL REFERENCES visits ON DELETE CASCADE,
    frames INTEGER NOT NULL,             -- the visit's count after the last of them
    time REAL NOT NULL,
    pose BLOB NOT NULL,                  -- level_from_camera: 4x4 <f8
    intrinsics TEXT NOT NULL,            -- JSON [fx, fy, cx, cy] for `depth`
    depth BLOB NOT NULL                  -- as a keyframe's
);

CREATE TABLE alignments (                -- a visit whose poses had another origin
    visit TEXT PRIMARY KEY REFERENCES visits ON DELETE CASCADE,
    world_from_log TEXT NOT NULL         -- JSON 4x4
);
