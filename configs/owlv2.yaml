# A zero-shot detector, for a GPU. Its scores are lower than DETR's.
models:
  detector: google/owlv2-base-patch16-ensemble
  detector_threshold: 0.2
