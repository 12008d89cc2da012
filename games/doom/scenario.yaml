# Debian's Chocolate Doom with Freedoom: through the menus, a walk, some shots, and out again.
version: 1
root: doom-root
home: home
command:
  [chocolate-doom, -iwad, /usr/share/games/doom/freedoom1.wad, -nosound, -window, -geometry, 320x240]
environment:
  SDL_RENDER_DRIVER: software
  SDL_FRAMEBUFFER_ACCELERATION: 0
seed: 1
time_limit: 300

input:
  - { at: frame 30, do: tap Escape }
  - { at: frame 45, do: tap Enter } # New Game
  - { at: frame 60, do: tap Enter } # the first episode
  - { at: frame 75, do: tap Enter } # the middle skill
  - { at: frame 160, do: press Up }
  - { at: frame 200, do: release Up }
  - { at: frame 220, do: press Left }
  - { at: frame 232, do: release Left }
  - { at: frame 250, do: press Ctrl }
  - { at: frame 290, do: release Ctrl }
  - { at: frame 320, do: tap F10 }
  - { at: frame 335, do: tap y }

milestones:
  - { name: version, text: Chocolate Doom }
  - { name: wad, text: freedoom1.wad }
  - { name: status-bar, text: ST_Init }

checkpoints:
  - { name: title, at: frame 25 }
  - { name: menu, at: frame 40 }
  - { name: skill, at: frame 70 }
  - { name: start, at: frame 155 }
  - { name: walked, at: frame 215 }
  - { name: turned, at: frame 245 }
  - { name: shooting, at: frame 257 }
  - { name: quit, at: frame 330 }

exit: 0
