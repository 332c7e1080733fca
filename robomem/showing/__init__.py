"""A memory for people and other programs: maps, pages, exports and the Rerun viewer."""
