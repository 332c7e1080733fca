"""The Habitat back end."""
