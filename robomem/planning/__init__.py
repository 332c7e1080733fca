"""Answering questions, planning instructions, and choosing where to go and look."""
