# Hollow Knight (Unity 6), from the user's own copy. THIS SCENARIO HAS NOT YET BEEN RUN, and it has
# no hashes and no snapshot. docs/games.md says how to run it.
version: 1
root: base-root
mounts:
  /game:
    local: hollow-knight
    sha256:
      hollow_knight.x86_64:
      hollow_knight_Data/Managed/Assembly-CSharp.dll:
command: [/game/hollow_knight.x86_64, -batchmode, -nographics, -logFile, /home/player/player.log]
seed: 1
time_limit: 1800

# As if a language had been chosen on an earlier start.
player_prefs:
  Team Cherry/Hollow Knight: { GameLangSet: 1 }
  unknown/unknown: { GameLangSet: 1 }

log: /home/player/player.log
milestones:
  - { name: reloaded, text: Completed reload }
  - { name: unloading, regex: 'Unloading \d+ unused Assets' }
  - { name: prefs, text: "Didn't need to wait for PlayerPrefs load" }
redact: ['[\d.]+ seconds']
