# Muck's Linux build, from the user's own copy. THIS SCENARIO HAS NOT YET BEEN RUN: its file names
# are unconfirmed, and it has no hashes and no snapshot. docs/games.md says how to run it.
version: 1
root: base-root
mounts:
  /game:
    local: muck
    sha256:
      Muck.x86_64:
      Muck_Data/Managed/Assembly-CSharp.dll:
command: [/game/Muck.x86_64, -batchmode, -nographics, -logFile, /home/player/player.log]
seed: 1
time_limit: 1800

log: /home/player/player.log
milestones:
  - { name: reloaded, text: Completed reload }
  - { name: packets, text: Initializing packets }
redact: ['[\d.]+ seconds']
