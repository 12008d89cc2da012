# A second Unity 2017.2 player, heavier on physics: 32 rackets on 16 courts. The peer gives each
# racket one of the game's four moves for 50 steps.
version: 1
root: base-root
mounts:
  /game: slm-env-tennis
command:
  [/game/tennis.x86_64, -batchmode, -nographics, -logFile, /home/player/player.log, --port, "{port}"]
seed: 1
# The game seeds UnityEngine.Random from time(NULL).
fixed_time: 1704067200
time_limit: 900

# The game has two brains, and sends a state for each. The second has no agents.
peer:
  script:
    - skip: json
    - send: RESET
    - expect: CONFIG_REQUEST
    - send: '{"train_model": true, "parameters": {}}'
    - record: length_prefixed
    - send: RECEIVED
    - skip: length_prefixed
    - send: RECEIVED
    - expect: "False"
    - repeat:
        times: 50
        steps:
          - send: STEP
          - expect: STEPPING
          - send: >-
              {"memory": {"TennisBrain": [], "MyBrain": []},
              "value": {"MyBrain": [], "TennisBrain":
              [0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0]},
              "action": {"MyBrain": [], "TennisBrain":
              [0,1,2,3,1,2,3,0,2,3,0,1,3,0,1,2,0,0,1,1,2,2,3,3,3,2,1,0,0,3,3,0]}}
          - record: length_prefixed
          - send: RECEIVED
          - skip: length_prefixed
          - send: RECEIVED
          - expect_one_of: ["True", "False"]
    - send: EXIT

log: /home/player/player.log
milestones:
  - { name: engine, text: Initialize engine version }
  - { name: reloaded, text: Completed reload }
redact: ['[\d.]+ seconds']

checkpoints:
  - { name: reset, at: message 1 }
  - { name: step-10, at: message 11 }
  - { name: step-50, at: message 51 }

exit: 0
native: { messages: 5, tolerance: 1e-3 }
