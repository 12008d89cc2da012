# A C program that embeds Mono as Unity does. Natively it gets the game's own x86 Mono.
version: 1
root: base-root
mounts:
  /embed: embed
  /game: slm-env-3dball
command: [/embed/embed, /game/3dball_Data, /embed/Embed.dll]
seed: 1
time_limit: 300

milestones:
  - { name: invoked, regex: "^invoke: " }
  - { name: done, regex: ^done$ }
snapshot_stdout: true

exit: 0
native: { stdout: true }
