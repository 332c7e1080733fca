# The built-in home's robot, from `robomem collect`.
senses:
  look_every: 4
  encoder_layers: 2
  picture: [84, 56]
  grid: [2, 2]
  features: 32
frame:
  kind: gripper
  fine: 0.02
head:
  actions_per_token: 8
running:
  execute: 4
  denoising_steps: 6
training:
  steps: 4000
  batch: 96
  draws: 2
  learning_rate: 0.003
  state_noise: 0.02
