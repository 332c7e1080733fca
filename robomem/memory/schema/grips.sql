-- What a robot's gripper felt.

CREATE TABLE grips (                     -- an unbroken time in which it held something
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    robot TEXT NOT NULL,
    taken REAL NOT NULL,
    released REAL,
    track TEXT REFERENCES tracks (id) ON DELETE SET NULL,  -- the thing where it stood, if known
    keyframe TEXT REFERENCES keyframes (id) ON DELETE SET NULL,
    point TEXT,                          -- JSON [x, y, z] in that keyframe's frame: where the gripper
                                         -- took hold, and then where it let go
    awaited INTEGER NOT NULL DEFAULT 0   -- 1 until the thing is seen where it was let go
);
CREATE INDEX grips_by_robot ON grips (robot, id);
CREATE INDEX grips_awaited ON grips (released) WHERE awaited;
