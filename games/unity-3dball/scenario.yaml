# An unmodified Unity 2017.2 player, with its C# on the wasm64 Mono. The peer tilts each of its
# twelve platforms in its own way for 200 steps, so that balls roll, fall and are put back.
version: 1
root: base-root
mounts:
  /game: slm-env-3dball
command:
  [/game/3dball.x86_64, -batchmode, -nographics, -logFile, /home/player/player.log, --port, "{port}"]
seed: 1
# The game seeds UnityEngine.Random from time(NULL).
fixed_time: 1704067200
time_limit: 900
# The game's own Mono must give the same states, to the byte.
matrix:
  options: ["", --mono guest]

peer:
  script:
    - skip: json # the description of the game's brains
    - send: RESET
    - expect: CONFIG_REQUEST
    - send: '{"train_model": true, "parameters": {}}'
    - record: length_prefixed
    - send: RECEIVED
    - expect: "False"
    - repeat:
        times: 200
        steps:
          - send: STEP
          - expect: STEPPING
          - send: >-
              {"memory": {"Ball3DBrain": []}, "value": {"Ball3DBrain": [0,0,0,0,0,0,0,0,0,0,0,0]},
              "action": {"Ball3DBrain": [0.1,0, 0,0.1, -0.1,0, 0,-0.1, 0.2,0.2, -0.2,0.2,
              0,0, 0.05,0, 0,0.05, 0.5,-0.5, -1,1, 2,0]}}
          - record: length_prefixed
          - send: RECEIVED
          - expect_one_of: ["True", "False"]
    - send: EXIT

log: /home/player/player.log
milestones:
  - { name: engine, text: Initialize engine version }
  - { name: reloading, text: Begin MonoManager ReloadAssembly }
  - { name: reloaded, text: Completed reload }
never: [Exception]
redact: ['[\d.]+ seconds']

# The first message is the state after the reset.
checkpoints:
  - { name: reset, at: message 1 }
  - { name: step-20, at: message 21 }
  - { name: step-50, at: message 51 }
  - { name: step-100, at: message 101 }
  - { name: step-200, at: message 201 }

exit: 0
native: { messages: 20, tolerance: 1e-3 }
