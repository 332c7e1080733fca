-- Indexes that keep frames and queries quick in a large file: see docs/speed.md.
-- The files are read in the order of their names, so this one comes after those of its tables.

CREATE INDEX sightings_described ON sightings (track, quality DESC) WHERE labels IS NOT NULL;
CREATE INDEX looks_by_verdict ON looks (track, found, first);
CREATE INDEX stays_ended ON stays (last_seen) WHERE gone_at IS NOT NULL;
CREATE INDEX tracks_by_label ON tracks (label, span, gone_at, id);
CREATE INDEX tracks_corrected ON tracks (name, given_label, label)
    WHERE name IS NOT NULL OR given_label IS NOT NULL;
