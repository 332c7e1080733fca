"""What a frame shows: the gate, the self filter, structure, masks, labels and states."""
