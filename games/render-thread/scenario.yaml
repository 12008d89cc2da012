# C# of ours that stands in for a Unity game that renders: an SDL window by P/Invoke, and a 4.1 core
# context on a render thread, with a geometry shader and a framebuffer object.
version: 1
root: doom-root # for its SDL
mounts:
  /game: render-thread
command: [/gex/mono/bin/mono, /game/Game.exe, "4.1"]
seed: 1
time_limit: 300
native_only: WebGL has no geometry shaders

input:
  - { at: frame 5, do: tap Right }
  - { at: frame 10, do: move 220 90 }
  - { at: frame 11, do: click left }
  - { at: frame 15, do: tap space }
  - { at: frame 20, do: tap Escape }

milestones:
  - { name: context, text: context 4.1 core }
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
