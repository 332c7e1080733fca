-- Rooms; docs/rooms.md describes them.
-- A pin is a point that moves with a keyframe's pose: `point` is JSON [x, y, z] in that keyframe's
-- frame. `position` is where in the world it last was, which serves once the keyframe is forgotten.

-- Evidence: a user's name for whichever room holds this pin.

CREATE TABLE room_names (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    keyframe TEXT NOT NULL,
    point TEXT NOT NULL,
    position TEXT NOT NULL
);

-- Conclusions.

CREATE TABLE room_ids (                  -- a room takes the oldest id whose pin it holds
    id TEXT PRIMARY KEY,
    keyframe TEXT NOT NULL,
    point TEXT NOT NULL,
    position TEXT NOT NULL
);

CREATE TABLE floor_plans (               -- one storey, as a grid in the level frame
    id INTEGER PRIMARY KEY,
    floor REAL NOT NULL,                 -- its height
    x REAL NOT NULL,                     -- the grid's corner
    y REAL NOT NULL,
    cell REAL NOT NULL,
    cells BLOB NOT NULL                  -- 16-bit PNG: twice the room's number, plus 1 if seen over
);

CREATE TABLE rooms (
    id TEXT PRIMARY KEY,
    plan INTEGER NOT NULL REFERENCES floor_plans,
    number INTEGER NOT NULL,             -- within its plan, from 1
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    position TEXT NOT NULL,              -- JSON [x, y, z] in the world
    area REAL NOT NULL,
    width REAL NOT NULL,                 -- across its widest open space
    first_seen REAL NOT NULL
);

CREATE TABLE doorways (
    a TEXT NOT NULL REFERENCES rooms,
    b TEXT NOT NULL REFERENCES rooms,
    position TEXT NOT NULL,              -- JSON [x, y, z] in the world, on the floor
    width REAL NOT NULL
);
