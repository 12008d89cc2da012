//! The programs, all from `bench-root` but for the Unity player.

pub struct Workload {
    pub name: &'static str,
    /// `ROOT` and `WORK` stand for the root and the folder of inputs, wherever those are.
    pub command: &'static str,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Its standard output has to be the same everywhere.
    Filter,
    /// It reports the end of its demo as an error, with a count of tics that has to be the same.
    Doom,
    /// A small program starts the game and plays it. The states depend on the clock.
    Unity,
}

/// SDL scales and converts every frame as it would for a window, and then shows it to nobody, so
/// that no X server's time is on either side.
pub const ENVIRONMENT: [&str; 5] = [
    "PYTHONHOME=ROOT/usr",
    "PYTHONHASHSEED=1",
    "SDL_VIDEODRIVER=dummy",
    "SDL_RENDER_DRIVER=software",
    "SDL_FRAMEBUFFER_ACCELERATION=0",
];

pub const WAD: &str = "usr/share/games/doom/freedoom1.wad";

pub const fn filter(name: &'static str, command: &'static str) -> Workload {
    Workload { name, command, kind: Kind::Filter }
}

pub const LUA: Workload = filter("lua", "ROOT/usr/bin/lua5.4 WORK/work.lua");

/// The game cannot open its own log if it is started in `/`, natively either.
macro_rules! training {
    ($steps:literal) => {{
        let command = concat!("ROOT/usr/bin/env -C /tmp WORK/trainer GAME ", $steps);
        Workload { name: "3dball", command, kind: Kind::Unity }
    }};
}

pub const FIRST_STATE: Workload = training!("0");

pub const ALL: [Workload; 8] = [
    LUA,
    filter("sqlite", "ROOT/usr/bin/sqlite3 -batch -init WORK/work.sql :memory: .quit"),
    filter("zstd", "ROOT/usr/bin/zstd --single-thread -c WORK/whole WORK/whole WORK/whole"),
    filter("xz", "ROOT/usr/bin/xz -c WORK/part"),
    filter("python", "ROOT/usr/bin/python3.11 WORK/work.py"),
    filter(
        "mpg123",
        "ROOT/usr/bin/mpg123.bin --quiet --cpu x86-64 --loop 6 --stdout WORK/sound.mp3",
    ),
    Workload {
        name: "doom",
        command: "ROOT/usr/games/chocolate-doom -iwad WORK/freedoom1.wad -timedemo demo1 -nosound \
            -nogui -window -geometry 320x240",
        kind: Kind::Doom,
    },
    training!("0 1000"),
];
