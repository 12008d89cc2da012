# Beneath a Steel Sky on Debian's ScummVM: past the intro, then played with the mouse.
version: 1
root: scummvm-root
command:
  - /usr/games/scummvm
  - --path=/usr/share/scummvm/beneath-a-steel-sky
  - --gfx-mode=surface
  - --scale-factor=1
  - --no-aspect-ratio
  - --music-driver=null
  - --subtitles
  - sky
environment:
  SDL_AUDIODRIVER: dummy
  SDL_RENDER_DRIVER: software
  SDL_FRAMEBUFFER_ACCELERATION: 0
seed: 1
time_limit: 300

input:
  - { at: 4 s, do: tap Escape } # skips the intro
  - { at: 7 s, do: move 80 90 }
  - { at: 7.5 s, do: click left } # walk along the gantry
  - { at: 13 s, do: move 285 65 } # point at the door
  - { at: 15 s, do: move 100 0 } # the inventory comes down from the top edge

checkpoints:
  - { name: logo, at: 3 s }
  - { name: gantry, at: 6 s }
  - { name: walking, at: 9 s }
  - { name: arrived, at: 12.5 s }
  - { name: door, at: 14.5 s }
  - { name: inventory, at: 17 s }
