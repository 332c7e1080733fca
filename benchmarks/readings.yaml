# The intended query for questions of LA-EQA and OpenEQA, by their ids. Model-labelled.
# A query is: kind, with "usually" or "either" | thing | time | event.
# visual: only pictures can tell. none: advice, or an inference that no query can express.

held out:  # drawn at random, and never used to write the grammar
  dba4a507-03d9-47a1-aebf-78eba47dd2c3: exists | thing in the garbage bin
  20e9fe5c-dd12-4bab-aed8-194dae180adc: none
  0762d773-14f4-4a4a-a517-b3b38735c254: none
  49189243-1a64-4ac6-a32a-6aaf80ec6837: visual
  fdf4e7e5-c31b-4546-a884-c9619d4e8ff2: color | chair
  5f175d5b-90f5-4457-889e-91d06e227fb7: which | thing on the brown desk
  09eeb05d-f4a5-4cfb-8ca6-60b64e9333d5: none
  d6d2c525-e841-49a7-9e5d-b1cb75f17751: color | window curtain
  cefb9ac6-48c6-4990-916a-ea5f064295ee: visual
  58a3e024-23b4-41ca-9ee5-caf3c2db0cf6: exists | washing machines with open doors
  3a4ad822-79dd-460d-ac73-1c3acbf8dd11: none
  2e65896f-43f9-4787-be1b-bd9631d4a54a: none
  50f4f7db-d50c-42f4-92fe-82387db91e0a: which | thing on the table
  7ae2afc8-01c4-4019-ba12-00cdb038a548: where | stack of white bins
  7efa3ead-0300-44af-97ca-2c6b8d5cdce7: none
  8857cab2-2407-4e9f-a8fe-f4eb182a2b39: which | thing in the corner near the coat rack
  90cd464d-9184-4772-9130-f931a05fa5e8: state | light on the black printer | | on
  3b4bc6d8-e8e1-4665-89ca-24139e48e51e: state | dishwasher | | on
  48d8aa7f-61cb-469b-9b6d-2549d1210281: which | grey thing on the bed
  9a38faf6-e4db-477f-aef8-dd393503c318: where | bathrobe
  f40aaf6f-44ed-4d9e-b99b-c5c4d6fc2309: where | clock
  9114bbf3-0bd2-44c5-adb5-903ac6fa46ab: where | key
  de02cdce-36b4-4aa7-a3e3-5c8bc4e78ed6: color | backpack
  657d19dc-fbd3-41c5-9300-6a4057facccc: visual
  b15ba31e-4f17-4a44-b39b-7ce8fdc51e3f: which | thing on the curtain pole
  ce8acdaa-800e-4c8a-a3a2-42297c2b9526: color | bed covers
  8bada0a3-28af-490c-9862-ade4968e86b9: visual
  fbdabf2c-fa19-4cc5-9f6e-2593555d2797: visual
  f06b5a48-e918-4b7f-a907-2d26243c1f1a: none
  3a5be057-47d2-4f78-98a9-729ef19b3d8b: color | pillows in the kitchen
  9fb8aca7-a295-4224-8631-b6466b212dae: visual
  56c62311-8d4b-470d-a716-49fef718fcff: visual
  3578a8a2-1970-495a-92d2-26e934524487: visual
  3c4b5ee0-d307-42ab-ae09-52ac7c7ebb10: which | animal plushie near the family picture
  183b1bcc-63b8-470b-a0a7-0d2c3ebcd079: where | white single chair sofa
  b0b40220-5e47-40ea-9298-167b140c242c: which | food on the counter
  708d0223-b80a-4727-baa7-756d61b2a551: where | black and grey speaker
  7df7d40a-5a41-46f5-b738-767a5cfa14f2: where | cereal
  44a23f96-b643-4e1b-94ad-48687d0f38b7: visual
  297ec2f6-52fe-4dd2-a325-587510d53de7: state either | door to the balcony | | open
  9bd38301-7b12-4855-82e8-03ac7086dd96: visual
  28c1a366-3c5e-43d2-9ec9-e57000a08148: none
  025257b6-8b7e-4f6f-aacc-1788069cbfad: none
  ccf7e23b-7abe-47d0-8fee-131e9065e22a: which | large thing on the patio
  24228768-d745-4796-990f-2b5d8aeb4827: none
  1a3df144-fd64-4b56-8ad3-a2d7965ec6d7: which | thing on the desk near the wall with the window
  81e68663-224f-4f56-b598-e29f093d9b05: color | borders of the table
  8c6e4087-1888-46c9-b971-854e9d4d70f0: none
  47ce1cef-9602-4837-b422-e278993610c9: color | work desk
  e9040703-f2c7-4ac0-a6f7-261f44be393b: visual
  0b3fbdc0-7a98-41d7-82b5-b4ee42a352b4: none
  ecad68d2-a16f-4a3e-b8a1-a70ec1c5cf00: state | front door | | open
  8a59074b-714e-470d-93d3-deddd354d1a6: none
  77ce83aa-b651-489e-827d-47d9eeb9cb48: where | tv remote
  3c563c2d-01a4-4bec-b594-26c90e2f2b1f: none
  7783e5f2-7c21-44ac-86cd-fda634635de8: which | thing with a blue display
  1c2b0364-2b79-47c5-86a2-2c3c7e6a480c: visual
  c474bd96-ca4f-4e61-bc9c-bf0f776e7e25: visual
  226ff028-f02d-468d-aabf-033e8895fddf: visual
  0fa26c3b-e79d-4aad-b534-607aaa34e8ec: state | door to the closet | | open
  5fa829d4-e353-4945-b25a-8f15421c7c04: where | pillows
  5a0068ea-51e3-41cc-8c42-aa0d89295bf7: none
  fff41696-739e-43a5-af42-0d6cb9b90b17: none
  59b36645-7990-4a8a-b153-08ec8703d09a: state | blinds | | closed
  e054db36-4034-4740-aea3-95988b44c5fd: visual
  c64f520c-6450-413c-99da-979be386ff86: none
  dd41d385-6228-46ab-a7c0-e0d2f25e299a: visual
  5cccc0a8-288e-460a-ad2c-d36fcbaee644: none
  84db48de-f485-4f47-b954-ccb1d5732057: visual
  ab1701f5-085c-48e4-aaba-06c23409d3e2: visual
  ed46a30d-f749-4eba-a9aa-d908a6515a60: none
  678d0eea-2f1e-41c4-bd6d-324e4819c63a: room | car
  a08d95f2-94e9-4b7a-9797-9e06f9d99920: color | latches on the circuit breaker box
  5f567df1-4fb3-43cb-9060-181074da17ca: color | garbage bin near the window
  c5f1c860-5c73-4566-bfcb-f5652b3160c6: none
  9a17b771-9efb-485a-9497-d5b7698b5702: where | pillows
  8c8f2bd9-da71-4e90-9bd2-a9bf2fcef574: none
  72140295-4d39-4392-a5dd-8ab22c86d95e: color | shoe rack
  50e54518-481e-4f37-a3f6-f023d7f42bb1: color | sofa
  0785d52a-eb84-4159-9aff-54b20f79fa5f: state either | blinds in the living room | | open
  4dbede08-5637-46a4-a5b9-89e227b43204: visual
  4f765634-429d-4ec6-a9a2-d3f350bee0c7: where | grey office chair
  9ca30022-6b6c-4950-b91d-e90ee80f49d8: none
  acab5e16-338f-4e58-86b3-1242e2258dfd: color | stapler
  254e8ed6-a9da-4595-aa86-b6f53e253dfa: none
  36d39635-96fa-4193-b7c1-8ef56a910dea: which | black thing above the sink
  98f5190a-b4b0-4bcb-83d0-43dfc39dba85: visual
  06ce05ad-a447-4a3f-8311-daa5740115c3: where | brown table
  9a09d135-1e8b-4f55-811a-d2bac6af03b0: visual
  e87b90d9-77d5-4f99-b44a-ad1d11480334: color | bed frame
  6e2b0a40-3b3d-4102-865d-2fa25bb72c96: color | dish soap
  0175891c-e182-478d-be8b-de1a10ff8540: none
  55f022a0-2bd2-410b-9323-e077908a55d2: color | patio chairs
  016fb5d2-3c6f-4aa3-8493-7768aa3762a9: visual
  35bfcf60-4227-4bbb-9213-e1bf643b2325: state | garbage bin | | open
  30663e52-1655-4831-a610-433c177d9063: none
  e8fb6560-0d0a-4ede-aabc-76cec239f14e: none
  9a63d1fe-1f60-4f29-aa59-2033a3b16217: where | ladder
  237b591c-fc08-4187-843e-c54aad388de8: where | water bottle
  35639cf3-9253-4f17-8cfb-bca56a1ed1f8: none

development:
  isc_w002: visual
  hbt_92_21: stayed | package | since thursday afternoon
  hbt_84_19: where | yellow duck toys in the living room | on monday, wednesday
  hbt_92_14: when | package on the front door upstairs | | appeared
  hbt_84_1: where | duck toy | yesterday
  hbt_92_30: none
  hbt_92_4: count | coat hooks
  isc_w024: visual
  hbt_92_27: none
  hbt_92_29: visual
  isc_w018: visual
  hbt_84_14: exists | apple on the dining table
  hbt_92_15: none
  hbt_92_9: none
  hbt_92_22: happened | package | | open
  isc_w009: count | fragile box in the aisle 1
  hbt_92_10: color | flower on the dining table
  hbt_84_30: none
  isc_w029: where | forklift
  isc_w010: happened | orange barrels | since yesterday | disappeared
  hbt_84_21: where | apple in the dining room | this week
  hbt_84_37: which | thing on the wall between the pet cage and the chimney
  isc_w025: none
  hbt_92_17: where usually | backpack | in the afternoon
  hbt_84_22: when | water bottle in the study room | | moved
  hbt_92_7: exists | backpack under the coat hanger
  isc_w020: visual
  isc_w026: none
  isc_w017: where usually | forklift
  hbt_84_16: state | tv in the living room downstairs | | on
  isc_w013: where usually | blue barrels
  hbt_84_6: where | water bottle | on tuesday
  isc_w030: none
  hbt_92_18: visual
  hbt_84_10: color | water bottle in the study room | on monday
  isc_w005: where | forklift
  isc_w007: visual
  hbt_84_20: where | water bottle | yesterday
  hbt_84_34: which | thing in the pet cage
  hbt_92_8: which | thing in the basket near the front door upstairs
  86336d44-7983-450b-9b0b-b61352d00468: where | stairs to the basement
  a2b9cef4-15a2-489a-b784-10019bd8f75d: none
  60cb4642-5d6d-4a72-b743-ceeb82531cb2: visual
  5da047fb-bf0b-4ad6-bc8b-a715f05bdd78: which | red thing
  098ece70-032d-4ccc-9c5d-428c34b24b27: visual
  affd4e6a-1c28-44ec-bb2a-2de846198be0: where | pile of clothes
  eabae5f2-1193-4ac2-8862-8821156cb347: color | smoke detector
  d8eabd13-48d9-4214-8148-f06ffae283ee: state either | window | | open
  8a575099-723a-44a8-a8dd-43ef249b695e: where | paper with the checkerboard
  962b8661-a1bd-4536-b08d-49fc1634d058: visual
  bf533bc8-570f-446c-ae76-a339a0dd87c1: visual
  aee1ab06-4fc0-4238-a50b-bb8ed35ac956: which | thing between the blue armchairs and the blue armchairs
  3f8e8ca6-3827-4c40-a062-000c20ea9f97: visual
  f7a58540-c121-4ac3-b95c-395cc26be3e4: where | research papers
  754b7814-3d22-4686-bb60-ee945d091f85: visual
  2d03b6db-8e36-4fa5-be69-111d380a5eef: visual
  7d1b51ad-98ab-4644-88c1-45c749fd3564: color | lamp
  b93ea8d4-4b9a-46a3-b9b4-3d79c5ce074e: where | paper roll
  78c3648f-c8f8-4de8-92fb-12ca2e21e1d2: none
  40b53277-91bf-40f4-8fbf-1b8df8bc5099: visual
  13069f9c-0540-43f7-9a2c-67292be59c45: visual
  bb1f77da-2f24-45e4-af20-10d82c300c06: state either | drapes in the bedroom | | open
  f4642668-774b-4fdf-9881-d91129c0b491: state either | garbage can lids | | open
  d3dbe292-7a21-459e-a470-a7f96beab6d3: none
  094de5c2-563d-4ba7-8ec9-7fff4b841920: state either | door of the above room near the staircase | | open
  8673ad9c-1447-4fd6-8aa8-6bd64748568b: visual
  501c3264-ca08-487d-a038-0e83968359f6: where | mirror
  9b2ba858-fbf0-4137-829a-4edab772f80b: where | map of the united states
  83afe330-c1a1-4179-8e51-a88aa6aba0bc: visual
  9c05eb03-b169-495f-8475-e46a1b070418: visual
  f9ded8fa-a66c-4a5d-a4fc-5128a25e0257: which | black and red thing in the upstairs bedroom
  28694964-f409-42ee-b3a1-22b17c7f3408: color | jacket on the clothes hangar
  f0c66afc-5899-4b99-a25a-756f8e4d3796: visual
  1fbc24a6-7ae9-4143-829d-1ba21650958f: none
  cbb81160-b858-49d6-a234-a94edb4d0b1d: visual
  79dfe5ce-8a8c-47f3-a606-ab5ab4591c56: visual
  27256d20-448b-4607-b504-c486af19ddd5: visual
  2d2cc029-bad4-4dd3-9dc6-aeceb0207e2a: visual
  d7f763d9-5c61-40c1-ac80-47c79bfb3e6d: which | brown elongated thing on the rug
  2c6e4c06-e365-4b80-ab32-e7faee03f9af: where | blue waterbottle
  48df3807-7f19-4bd6-aa77-9ba8f66483fd: where | clothes
  6756db97-f9ad-4c9e-8f65-40b6e558e193: visual
  9cf81173-4fa4-40d4-ac78-6b45489542e2: state either | tv | | on
  ddb0b209-9e25-4f8a-b033-9e4f3dce276b: visual
  408ec556-fed0-40ad-b850-4a3240eebb00: state either | door to the closet | | open
  f938ed69-466e-46b0-91e7-aee308d409db: state | fan | | on
  24081174-8f10-4c45-83b1-11f83c60f46c: where | black and red whey protein container
  62a476a5-b00b-4942-a5b7-ad0b5fae0868: visual
  8ffd24c9-1b04-4a14-97be-f1448354f3bc: color | painting
  632fe59a-2bb4-4e46-bd50-f6b40392ad54: color | water bottles
  eb7b1a4a-fcad-418d-a9d1-a7d75434b2a3: where | black bag
  e2970c04-f26d-48a0-bd68-3f9eb5c2a086: state | blue lamp near the couch | | on
  7c053159-37ea-4c82-8251-6388decabbd1: where | mirror
  19fd09b1-acf4-461d-9cf4-e375a062bee7: where | octagonal mirror
  9b0de2f8-11de-4dae-aa28-c4da93f0433e: none
  43ce5442-125d-4272-aa48-17748dde37bc: which | black thing on the bed
  e9d1e760-bf58-4883-af35-b4b64ac6ae76: visual
  d4a9a244-2d9a-4ee3-a29d-202154838f15: visual
  0cf004a7-dab9-4bfe-8018-8e49cfda669d: visual
  684217f2-75c1-4c1c-ae06-9aa090e5d0c2: none
  5f09a11c-f113-4224-8dfb-e024d47674da: state either | large notebook on the desk | | open
  3e15212e-ad0e-427a-9360-98449383c860: which | large black thing between the bed and the desk
  b60453d8-d274-4159-b368-96e8ad66575f: visual
  846b9dc5-2309-46b0-ae83-f89c1a8511a7: visual
  70c25cdc-3f4f-4cb6-a0af-7cf4120527ee: where | sweatshirt
  21f8ed6a-4ca4-465f-986d-c4390984d8a9: state | bedroom door | | open
  41ad08e1-cb46-4599-8beb-def3b0f91e34: state | lights in the bedroom | | on
  05541e69-cce8-4ed6-8e30-399b437c8bfc: none
  bdcbfd8c-94de-43f0-9f6c-01ce0099787b: which | thing in the corner between the french doors leading outside and the solid wood door
  d58639eb-be6f-4c0f-a186-bd5cabca70e7: visual
  704170d4-448e-40a0-b485-a4f6785159da: which | thing between the bed and the chair
  95d652cc-afe2-426a-81bd-1dcef1e6c90a: where | phone
  f2e2e5ba-f88d-4675-931d-eeb84d9d122b: none
  0479de12-7feb-4c56-bb87-33849036a032: none
  31354b71-c5e7-4c9a-b938-fd18c7515bd4: color | trash cans
  28348a31-3b08-4084-a7b3-057e160a9f8f: color | hangers
  80a53d17-e686-4746-89e6-e0b759bf3980: visual
  3a2a65ca-8e98-4e84-ac36-d352131f3ca7: where | lamp
  aefa9d7f-f8ab-4373-8ceb-db1066e62f52: visual
  df1efdd6-00f5-4f17-936f-c6d600f48fc0: where | backpack
  3673c28f-e524-48f8-8756-a4bfdcded8a3: which | red thing under the desk
  5c927376-5d34-4228-955c-c0ce67a6d40e: which | yellow thing near the wall
  67cd7145-4b1f-4b2a-a698-8e4738cb7c41: none
  be3ec633-cf6e-44dc-b70b-fa9bcbd28971: visual
  8d960341-0b09-4505-b4c5-a78149f8344c: which | thing under the blue container
  ba427cc2-18ee-4082-8182-6d96c3db6396: where | bless this home
  47856f10-786a-4ceb-ad55-c583326c0dd0: visual
  f6c0acac-13c6-4c64-ae0f-553346c73126: where | m laundry baskets
  e5498ed0-430e-40d4-9d6c-20d61473379e: none
  8b193fd8-ac3f-40bf-add7-3b7dabacc87c: visual
  0cebd5cc-310b-427d-95e8-c15ee427a59a: visual
  bb2b651b-c335-4c33-95d4-34b2b358e3ce: visual
  46a04f3a-56a5-4547-9cd9-c683919c0eb1: where | pillow with a hexagonal pattern
  68e13346-13e8-4f1d-a3be-91d7c6898ee5: none
  57a47d40-792d-46f7-a3dd-de8fef82af1d: which | thing on the desk divider
  e4f7ffc5-29ba-4c84-ae61-bb6c0625165e: none
  dd7bce27-21e6-4e6e-bd11-406eac7f7093: color | chairs
  62772c2f-8c0d-4937-a6df-3ad2730a688d: color | barstools
  c8d5d713-9517-4ff5-8935-33688a433258: state | door near the sofas | | open
  941531b0-77e3-4151-b8fe-eaf6f81a3fe0: visual
  8dded29b-3c01-43bf-846b-b09b9b4ea439: visual
  6e547b1b-9ab9-4a5d-b1ec-0cd8073ca365: visual
  c6d9f5b9-dbed-4781-aac6-8171520408b3: state | lights | | on
  aa639733-fd12-43f4-b186-d72316568450: visual
  a605c40f-96e7-4bec-a1cb-6d48e88e39cd: which | thing above the wooden table in the living room
  b089a6db-d46b-49b6-b774-217f74479d23: which | thing under the small red book
  d7cb9f77-ab44-43e8-952e-1df8254ae13b: which | green thing on the desk
  0f359392-b134-42f5-8715-5e3b68fa0973: where | plants
  6b6899e1-bd12-4d98-8fb8-fbdbc347a9a2: none
  0926a44c-6440-4822-adb6-cf5d7962b412: visual
  8e66c38d-8eb3-4b68-babf-78eb561ea94f: none
  78e0eadf-cf7f-4797-998f-59916d6a7e4a: visual
  1d4d333e-c5e4-443f-833b-719cd8521387: visual
  5e1b9e7e-db01-4f98-8333-ee251c04e32c: which | thing under the sink
  b2499e86-cd59-4809-84e7-a3b34ea4cc57: visual
  6a34cb99-a449-4071-aba6-357d1c7a943d: which | black thing under the desk
  0e49111c-608d-4d02-aacb-3705bdd0ca5e: none
  b1440c06-44c0-4f6d-9547-0d8beb5e9c35: none
  2f6546fe-af9d-4986-bbf6-3c189353126a: where | checkers board
  199fc658-9cb8-431b-a087-211d797b8838: which | thing between the large white printer and the room entrance
  2a9641dc-5950-4f24-83f2-5e38b543cba1: which | thing under the sink
  00371545-9660-4dfd-94a8-4cae5f07bc14: visual
  c19a83ae-ee50-4e15-81d9-9838b30024a2: none
  982536c8-1bb0-444c-ac9a-14f63317f4b7: none
  e4b5ea66-9102-4879-8462-024d1628ffc7: state | brown door near the desk | | closed
  8367e3f6-9f99-4119-818c-615ada957972: visual
  1ab2a08f-2a78-458b-ac66-6939c3bb1330: none
  cf7a6ff1-4a97-4b6c-b78e-a70f40cdd80f: where | yellow pillow
  f201ab5b-d86b-4472-9fb1-570c4de7f8d7: color | clock on the wall in the kitchen
  22c31dab-ea65-4752-b541-edcdb3c67108: visual
  2998f70d-5600-47bf-865d-1b9366ef4fde: state either | outside home door | | open
  249c1683-81b0-4d71-aa7c-4708fc3e9bf1: visual
  9a6a84f5-2871-4703-8f00-85c1c31492ed: none
  be6227b0-23cc-43f4-af06-bf860f886405: visual
  aa45b0b9-a5a3-47c0-9a78-85b45b448291: visual
  4132f403-879b-457b-961c-f95df12748a0: color | walls near the book shelf
  b2ed5cdc-65a2-4b3a-86d2-4c9a5ff6eca9: which | white thing on the floor under the desk
  f9dd1702-e468-47c7-8e39-c562b1515c26: which | thing on the dining table
  741f1981-9b58-41ee-b783-c434bf113125: state | lamp between the office table and the couch | | on
  fdb4bea3-6ae5-4358-a324-532029d7271a: visual
  94be8967-bea0-4dbb-b093-c7d104858905: color | appliances in the kitchen
  28f6a1cb-2ad9-43cd-874a-d62faed8a39b: where | red and black poster
  9d8ffc3b-4f98-4bc2-8fd3-ce696223c7c9: visual
  2b7089df-2398-43e7-9262-1c2a8069c524: none
  330096e1-304d-4b9d-aa5d-9a057682faef: where | bottle with a red cap
  499bf969-8d75-4380-b60c-aea4a6ae47e5: visual
  21cb1ce5-db23-4e0a-bd42-93524817c121: which | thing on the floor near the door
  226ab7fe-8b53-4842-b313-1e7644771cb2: visual
  79224127-c9eb-49dd-9eaf-b3fe6e0eb757: none
  a5b37d32-b0c4-4573-9085-e69cc8297e13: none
  a5ea1265-f3e8-4ab8-a7d1-82d1198e8067: which | thing on the black desk
  5d16b826-760f-4437-aadb-02138acaf324: which | thing on the bannister
  7c8e453b-67ac-424a-a73e-7f9a0d6d8cc5: state | window in the bedroom | | open
  50780d08-48a2-45c7-b05e-4c0f9f511fd7: color | traffic cones
  4eb752c4-4144-426c-84f8-58ef6f312858: visual
  62ee487f-ee36-4126-b427-41d7447da702: none
  cbec1143-0256-47d0-afe7-e0bb0227eba6: where | fresh towel
  96563e62-a785-41bd-bb9d-d948e9580664: exists | cloth on the cloth hanger
  a88522e3-8de8-46c5-9b58-b5c5ec7d20f4: none
  7e3b7e91-bb08-4765-aefd-3d9fe32d4c32: none
