"""Folders of pictures, poses and calibration files."""
