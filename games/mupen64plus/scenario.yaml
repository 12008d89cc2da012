# Debian's Mupen64Plus on a cartridge of ours. Its recompiler generates x86 code, and moves between
# that and C by changing return addresses. SDL's audio thread writes what it plays to a file.
version: 1
root: mupen64plus-root
mounts:
  /rom: n64-rom
# It never exits, so its output must not wait in a buffer.
command: [stdbuf, -oL, mupen64plus, --emumode, "2", --gfx, dummy, /rom/test.z64]
environment:
  # Debian's installer would link these libraries into the search path.
  LD_LIBRARY_PATH: /usr/lib/x86_64-linux-gnu/blas:/usr/lib/x86_64-linux-gnu/lapack
  SDL_AUDIODRIVER: disk
  SDL_DISKAUDIOFILE: /tmp/sound.raw
seed: 1
time_limit: 300

milestones:
  - { name: recompiler, text: "Starting R4300 emulator: Dynamic Recompiler" }
  - { name: primes, text: "IS64: primes 2262" }
  - { name: recursion, text: "IS64: fibonacci 46368" }
  - { name: interrupts, text: "IS64: interrupts 60" }

checkpoints:
  - { name: sound, at: milestone interrupts, file: /tmp/sound.raw }
