"""Everything that touches MuJoCo. It is imported only once OpenGL is known to work."""
