# What suggests which room: for each room's name, weights and the things that carry them.
# A word is a name from vocabulary.yaml, or one of its kinds. It counts once, however many there are.
# A weight of 1 names a room alone. Things that people carry about weigh little.

kitchen:
  2.0: [refrigerator, stove, oven, dishwasher, range hood]
  1.0: [kitchen counter]
  0.6: [kitchen cabinet, microwave, sink]
  0.3: [toaster, kettle, coffee machine, blender, cooking pot, frying pan, dish rack, knife block]
  0.15: [food, dishes, utensil, cutting board, faucet]
living room:
  2.0: [sofa]
  0.8: [coffee table, tv stand, fireplace]
  0.6: [television, armchair]
  0.2: [remote control, game console, game controller, floor lamp, ottoman, piano]
bedroom:
  3.0: [bed, bunk bed, crib]
  0.7: [nightstand, wardrobe]
  0.3: [chest of drawers, alarm clock]
  0.15: [clothes, slippers]
office:
  0.8: [desk, filing cabinet, photocopier]
  0.5: [computer monitor, office chair, desktop computer, printer, whiteboard]
  0.25: [keyboard, computer mouse, laptop, desk lamp, desk phone, bookshelf]
  0.15: [stationery, binder]
bathroom:
  2.5: [toilet, bathtub, shower, urinal]
  0.6: [sink, shower curtain, shower head, bath mat]
  0.4: [toilet paper, toilet brush, toothbrush, toothpaste, shampoo bottle, washing machine]
  0.15: [towel, mirror, bar of soap, soap bottle, hair dryer, faucet]
dining room:
  1.0: [dining table]
  0.5: [table]
  0.3: [chair, sideboard, high chair, tablecloth]
  0.15: [dishes, wine glass, candle, fruit basket]
hallway:
  0.6: [shoe rack, coat rack, doormat, staircase]
  0.2: [coat hook, umbrella, shoes]
