# 3dball's player, taken over by Probe.cs. Both Monos must give the one snapshot.
version: 1
root: base-root
mounts:
  /game: slm-env-3dball
probe: { source: Probe.cs, replaces: Academy.Awake }
command: [/game/3dball.x86_64, -batchmode, -nographics, -logFile, /dev/stdout]
seed: 1
time_limit: 300
matrix:
  options: ["", --mono guest]

milestones:
  - { name: coroutine, text: "probe: coroutine" }
  - { name: message, text: "probe: message" }
  - { name: instantiate, text: "probe: instantiate" }
  - { name: destroyed, text: "probe: destroyed" }
  - { name: json, text: "probe: json" }
  - { name: bad-json, text: "probe: bad json" }
  - { name: no-child, text: "probe: no child" }
  - { name: thread, text: "probe: thread" }
  - { name: raycast, text: "probe: raycast" }
  - { name: list, text: "probe: list" }
  - { name: meshes, text: "probe: meshes" }
  - { name: done, text: "probe: done" }

exit: 0
native: { milestones: true }
