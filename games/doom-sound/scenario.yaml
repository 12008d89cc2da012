# Chocolate Doom with its music and effects, through SDL and PulseAudio: the title, the menus, some shots.
version: 1
root: doom-root
command: [chocolate-doom, -iwad, /usr/share/games/doom/freedoom1.wad, -window, -geometry, 320x240]
environment:
  SDL_RENDER_DRIVER: software
  SDL_FRAMEBUFFER_ACCELERATION: 0
seed: 1
time_limit: 300

input:
  - { at: frame 50, do: tap Escape }
  - { at: frame 60, do: tap Enter } # New Game
  - { at: frame 70, do: tap Enter } # the first episode
  - { at: frame 80, do: tap Enter } # the middle skill
  - { at: frame 160, do: press Ctrl }

never: [Error initialising SDL_mixer, Unable to set up sound]

checkpoints:
  - { name: title-music, at: frame 49, sound: true }
  - { name: shots, at: frame 220, sound: true }
