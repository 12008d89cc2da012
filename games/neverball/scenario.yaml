version: 1
root: neverball-root
command: [neverball]
environment: { SDL_AUDIODRIVER: dummy }
seed: 1
time_limit: 300
checkpoints:
  - { name: title, at: frame 40 }
