# For slow CPUs: no detector, and fewer crops. Finds fewer flat things, and cannot mask people.
models:
  detector: null
association:
  crops_per_keyframe: 6
