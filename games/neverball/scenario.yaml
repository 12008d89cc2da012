# Debian's Neverball on OpenGL, with its sound: through its menus with the mouse, and into the first level.
version: 1
root: neverball-root
home: home
command: [neverball]
seed: 1
time_limit: 600
native_only: WebGL has no compatibility profile

input:
  - { at: frame 20, do: move 240 142 }
  - { at: frame 31, do: click left } # Play
  - { at: frame 35, do: move 130 70 }
  - { at: frame 46, do: click left } # the easy set
  - { at: frame 50, do: move 44 63 }
  - { at: frame 61, do: click left } # its first level
  - { at: frame 91, do: click left } # past the introduction
  - { at: frame 95, do: click left } # and the countdown
  - { at: frame 99, do: click left }
  - { at: frame 131, do: move by 20 -10 } # tilts the floor
  - { at: frame 134, do: move by 60 -40 }

checkpoints:
  - { name: title, at: frame 30 }
  - { name: sets, at: frame 45 }
  - { name: levels, at: frame 60 }
  - { name: introduction, at: frame 90 }
  - { name: level, at: frame 130 }
  - { name: tilted, at: frame 170 }
  - { name: sound, at: frame 170, sound: true }
