-- What the robot has learned by carrying out instructions: see docs/instructions.md.

CREATE TABLE experiences (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time REAL NOT NULL,                  -- when it last went so
    skill TEXT NOT NULL,                 -- 'find' keeps what the words turned out to mean
    words TEXT NOT NULL,                 -- what the instruction called the thing
    thing TEXT NOT NULL REFERENCES tracks (id),
    place TEXT NOT NULL REFERENCES tracks (id),  -- the furniture that it worked at; else the thing
    point TEXT NOT NULL,                 -- JSON [x, y, z] from that object's centre, with z up
    side REAL NOT NULL,                  -- radians: the direction from that point to the base
    failure TEXT,                        -- NULL if it worked
    utility REAL NOT NULL DEFAULT 0.5,
    uses INTEGER NOT NULL DEFAULT 0,
    helped INTEGER NOT NULL DEFAULT 0    -- the uses after which the step worked
);
CREATE INDEX experiences_by_skill ON experiences (skill);
