"""Meshes, textures and the models made of them. Nothing here needs MuJoCo or OpenGL."""
