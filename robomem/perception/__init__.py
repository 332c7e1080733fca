"""From a frame to described segments: the gate, structure, masks and labels."""
