# PushT from state, which is the pusher's x and y and the block's x, y and angle.
data:
  units: {"*": px, state_4: rad}
senses:
  cameras: []
frame:
  kind: planar
  origin: [0, 1]
  pose: [2, 3, 4]
  goal: [256, 256, 0.7853982]
  fine: 20
bank:
  entries: 0
head:
  actions_per_token: 8
running:
  execute: 4
  delay: 0
  blend: 0
  guidance: 1
  temperature: 0.5
training:
  steps: 6000
  batch: 256
  draws: 1
  learning_rate: 0.003
  state_noise: 0.01
