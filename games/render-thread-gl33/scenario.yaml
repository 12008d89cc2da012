# `render-thread` as the page can play it: with a 3.3 core context and no geometry shader.
version: 1
root: doom-root # for its SDL
mounts:
  /game: render-thread
command: [/gex/mono/bin/mono, /game/Game.exe, "3.3"]
seed: 1
time_limit: 300

input:
  - { at: frame 5, do: tap Right }
  - { at: frame 10, do: move 220 90 }
  - { at: frame 11, do: click left }
  - { at: frame 15, do: tap space }
  - { at: frame 20, do: tap Escape }

milestones:
  - { name: context, text: context 3.3 core }
  - { name: turned, text: turned right }
  - { name: moved, text: moved to 220 90 }
  - { name: inverted, text: inverted }
  - { name: done, text: done }

checkpoints:
  - { name: start, at: frame 4 }
  - { name: turned, at: frame 9 }
  - { name: moved, at: frame 14 }
  - { name: inverted, at: frame 19 }

exit: 0
