# Display names for what the camera sees. Search is not limited to them.
#
# things: names; "a / b" gives a name and its synonyms.
# size:   the least and the most metres that such a thing's longest side usually has.
# kinds:  wider words that also find these things. A name's last word always does.
# role:   thing (the default) is carried about and stands on other things; furniture stands on the
#         floor; a fixture is built in or hung up; background and person never become objects;
#         unclear takes the votes of crops that show too little to name.
# devices: which of the things have a state, by how it shows. A container (with doors or drawers)
#         and a door are open or not; a lamp and a screen are on or not.

- role: background
  size: [0, 100]
  things: [wall, blank wall, corner of a room, floor, wooden floor, tiled floor, carpeted floor,
    ceiling, skirting board, pillar, door frame, window sill, hallway, room, shadow, dark surface,
    wooden surface, metal bar, chair leg, table leg, edge of a table]
- role: unclear
  size: [0, 100]
  things: [blurry surface]
- role: person
  size: [0, 100]
  things: [person / people / human / man / woman / child, human hand, human legs]

# Furniture
- role: furniture
  kinds: [furniture, seat]
  size: [0.35, 1.5]
  things: [chair, office chair / desk chair, armchair, stool, ottoman / footstool / pouf,
    bean bag chair / beanbag, high chair]
- role: furniture
  kinds: [furniture, seat]
  size: [0.9, 4]
  things: [sofa / couch / settee, bench]
- role: furniture
  kinds: [furniture, table]
  size: [0.6, 6]
  things: [table, dining table / kitchen table, desk, workbench]
- role: furniture
  kinds: [furniture, table]
  size: [0.35, 1.6]
  things: [coffee table]
- role: furniture
  kinds: [furniture, table]
  size: [0.3, 0.72]
  things: [side table / end table, nightstand / bedside table]
  devices: {container: [nightstand]}
- role: furniture
  kinds: [furniture, cabinet]
  size: [0.45, 3]
  things: [cabinet / cupboard, filing cabinet / file cabinet, sideboard, locker, tv stand,
    chest of drawers / dresser / drawers]
  devices: {container: [cabinet, filing cabinet, sideboard, locker, tv stand, chest of drawers]}
- role: furniture
  kinds: [furniture]
  size: [0.7, 5]
  things: [wardrobe / closet, bookshelf / bookcase, shelf / shelving, shoe rack, coat rack,
    drying rack, room divider, crib / cot]
  devices: {container: [wardrobe]}
- role: furniture
  kinds: [furniture]
  size: [1.3, 3]
  things: [bed, bunk bed, piano, pool table / billiard table, table tennis table / ping pong table]
- role: furniture
  kinds: [light]
  size: [0.7, 2.5]
  things: [floor lamp]
  devices: {lamp: [floor lamp]}
- role: furniture
  size: [0.7, 2.5]
  things: [foosball table, treadmill, exercise bike, ironing board, ladder, easel,
    cart / trolley, wheelchair, stroller / pram, bicycle / bike, scooter, pallet, forklift,
    christmas tree]
- role: furniture
  kinds: [appliance]
  size: [0.55, 2.3]
  things: [refrigerator / fridge / freezer, stove / cooker, oven, dishwasher, photocopier,
    washing machine / washer, clothes dryer, water cooler, vending machine, server rack]
  devices: {container: [refrigerator, oven, dishwasher, washing machine, clothes dryer]}

# Fixtures
- role: fixture
  size: [0.7, 7]
  things: [door, window, curtain, blinds, kitchen counter / countertop / worktop, kitchen cabinet,
    staircase / stairs, railing, fireplace, bathtub / bath, shower, shower curtain, rug, whiteboard,
    blackboard, projector screen, banner]
  devices: {door: [door], container: [kitchen cabinet]}
- role: fixture
  size: [0.3, 2]
  things: [sink / basin, toilet, urinal, radiator, air conditioner, range hood, water heater, mirror,
    poster, framed picture / painting / artwork, notice board / bulletin board, wall map, doormat,
    bath mat, ceiling light, ceiling fan, pendant lamp, chandelier, pipe, dartboard]
- role: fixture
  size: [0.05, 0.6]
  things: [light switch, power outlet / socket, thermostat, smoke detector, door handle, sign,
    faucet / tap, shower head, air vent, wall clock, calendar, soap dispenser, towel dispenser,
    security camera, coat hook]

# Kitchen
- kinds: [appliance]
  size: [0.18, 1]
  things: [microwave, coffee machine / coffee maker / espresso machine, toaster, kettle, blender,
    stand mixer, rice cooker, air fryer, clothes iron, hair dryer, humidifier, sewing machine]
  devices: {container: [microwave]}
- kinds: [cup]
  size: [0.05, 0.22]
  things: [mug / coffee mug, cup, paper cup, drinking glass, wine glass]
- size: [0.08, 0.45]
  things: [bottle, water bottle, wine bottle, spray bottle, thermos / flask, jar, jug / pitcher,
    teapot, coffee pot, milk carton, juice carton, egg carton, cereal box, snack box, box of tea,
    bag of chips, food container / lunch box, paper towel roll, knife block]
- kinds: [dishes]
  size: [0.1, 0.6]
  things: [bowl, plate, cooking pot / saucepan, frying pan, colander, tray, cutting board,
    dish rack, fruit basket / fruit bowl]
- kinds: [utensil]
  size: [0.1, 0.4]
  things: [fork, knife, spoon, spatula, ladle, whisk, tongs, chopsticks, grater, rolling pin]
- size: [0.04, 0.22]
  things: [soda can, tin can, salt shaker, pepper mill, sponge, napkin, coaster, oven glove]
- kinds: [fruit, food]
  size: [0.04, 0.2]
  things: [apple, orange, lemon, pear, peach, kiwi, mango, avocado, strawberry]
- kinds: [fruit, food]
  size: [0.1, 0.4]
  things: [banana, grapes, pineapple, melon]
- kinds: [vegetable, food]
  size: [0.04, 0.35]
  things: [tomato, potato, onion, carrot, cucumber, bell pepper, lettuce, broccoli, pumpkin]
- kinds: [food]
  size: [0.04, 0.45]
  things: [bread / loaf, sandwich, pizza, cake, doughnut / donut, cookie / biscuit, egg, cheese,
    chocolate bar]

# Electronics
- kinds: [electronics, screen]
  size: [0.3, 2]
  things: [television / tv, computer monitor / monitor / display]
  devices: {screen: [television, computer monitor]}
- kinds: [electronics, computer]
  size: [0.2, 0.7]
  things: [laptop, desktop computer / pc, tablet / ipad]
  devices: {screen: [laptop]}
- kinds: [electronics]
  size: [0.15, 0.9]
  things: [keyboard, printer, scanner, projector, loudspeaker / speaker, radio, record player,
    game console, router, desk phone / telephone, headphones, oscilloscope, 3d printer, drone]
- kinds: [electronics]
  size: [0.05, 0.25]
  things: [mobile phone / cell phone / smartphone, remote control / remote, computer mouse, camera,
    webcam, game controller / gamepad, calculator, charger, microphone, alarm clock, hard drive,
    circuit board, multimeter]
- size: [0.1, 1.5]
  things: [cable / cord / wire, power strip, tripod, robot, robot arm]
- kinds: [light]
  size: [0.18, 0.9]
  things: [table lamp, desk lamp, lantern]
  devices: {lamp: [table lamp, desk lamp]}
- kinds: [appliance]
  size: [0.25, 1.4]
  things: [electric fan, space heater, air purifier, vacuum cleaner, robot vacuum]

# Office and hobbies
- size: [0.1, 0.5]
  things: [book, stack of books, notebook, magazine, newspaper, sheet of paper, binder, folder,
    envelope, clipboard, pen holder, pencil case, ruler, globe, mouse pad, board game]
- kinds: [stationery]
  size: [0.03, 0.25]
  things: [pen, pencil, marker, scissors, stapler, hole punch, roll of tape, glue bottle, eraser,
    sticky notes, crayons]
- kinds: [tool]
  size: [0.07, 0.6]
  things: [hammer, screwdriver, wrench / spanner, pliers, power drill, saw, tape measure, clamp,
    paintbrush, flashlight / torch, soldering iron, toolbox]
- kinds: [toy]
  size: [0.05, 0.9]
  things: [teddy bear, plush toy / stuffed animal, doll, toy car, toy blocks, rubber duck,
    puzzle cube, ball, dog toy]
- kinds: [ball]
  size: [0.15, 0.3]
  things: [football / soccer ball, basketball]
- size: [0.15, 1.2]
  things: [tennis racket, baseball bat, skateboard, dumbbell, helmet]
- kinds: [instrument]
  size: [0.45, 1.5]
  things: [guitar, violin, drum, electric piano]

# Containers
- kinds: [bag]
  size: [0.2, 0.9]
  things: [backpack / rucksack, handbag / purse, shopping bag, plastic bag, paper bag, duffel bag,
    briefcase, suitcase / luggage]
- kinds: [container]
  size: [0.12, 0.7]
  things: [storage box, plastic crate, basket, bucket]
- kinds: [container]
  size: [0.15, 1.1]
  things: [cardboard box / parcel, wooden crate,
    laundry basket, trash can / bin / garbage can / wastebasket, recycling bin, barrel, safe]

# Decoration
- kinds: [plant]
  size: [0.12, 3]
  things: [potted plant / houseplant]
- kinds: [potted plant]
  size: [0.08, 0.9]
  things: [flower pot]
- kinds: [plant, potted plant]
  size: [0.08, 0.9]
  things: [cactus]
- size: [0.08, 0.9]
  things: [vase, flowers / bouquet, candle, figurine / statue,
    trophy, clock, watering can, aquarium, piggy bank]
- size: [0.08, 0.4]
  things: [photo frame]
- size: [0.25, 0.9]
  things: [cushion / pillow]
- size: [0.25, 2.4]
  things: [blanket, towel, tablecloth, yoga mat, pet bed]

# Personal things
- kinds: [clothes, clothing]
  size: [0.25, 1.5]
  things: [jacket / coat, shirt, sweater, trousers / pants / jeans, dress, scarf, pile of clothes]
- size: [0.1, 0.5]
  things: [shoes / sneakers, boots, slippers, hat, cap, gloves, socks, clothes hanger]
- size: [0.03, 0.22]
  things: [keys, wallet, eyeglasses / spectacles, sunglasses, wristwatch / watch, pill bottle, comb,
    face mask]
- size: [0.05, 0.35]
  things: [toothbrush, toothpaste, bar of soap, soap bottle, shampoo bottle, hairbrush, razor,
    toilet paper, tissue box, hand sanitizer, spray can, first aid kit, bathroom scale]
- size: [0.3, 1.6]
  things: [umbrella, broom, mop, dustpan, toilet brush, plunger, walking stick, fire extinguisher,
    traffic cone]
- kinds: [pet, animal]
  size: [0.2, 1.3]
  things: [cat, dog]
