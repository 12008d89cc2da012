//! Debian's players, in the harness.

use crate::studio::{SECONDS, Studio, chord, loudness, without_silence_around};

#[test]
fn every_way_of_playing_gives_the_very_samples_in_their_own_time() {
    let commands = [
        "aplay chord.wav",
        "aplay --mmap chord.wav",
        "aplay --nonblock --device hw:0 --period-size 256 --buffer-size 1000 chord.wav",
        "aplay -f dat --separate-channels left.raw right.raw",
        "aplay -f dat --mmap --separate-channels left.raw right.raw",
        "paplay chord.wav",
        "pacat --rate 48000 --latency-msec 10 chord.raw",
        // This one uses libpulse-simple.
        "out123 -o pulse --rate 48000 < chord.raw",
        "SDL_AUDIODRIVER=alsa ./sdl",
        "SDL_AUDIODRIVER=pulseaudio ./sdl",
    ];
    let studio = Studio::new();
    for (side, file) in ["home/left.raw", "home/right.raw"].into_iter().enumerate() {
        let plane: Vec<_> = chord().iter().flat_map(|frame| frame[side].to_le_bytes()).collect();
        std::fs::write(studio.path(file), plane).unwrap();
    }
    studio.add_program("sdl", "libSDL2-2.0.so.0");
    studio.play_all(commands);
    for (run, command) in commands.into_iter().enumerate() {
        let recording = studio.recording(run);
        assert!(without_silence_around(&recording) == chord(), "`{command}` changed the sound");
        let (sound_end, exit) = (recording.len() as f64 / 48e3, studio.seconds(run));
        assert!((sound_end..SECONDS + 0.5).contains(&exit), "`{command}` ended at {exit} s");
        assert_eq!(studio.read(&format!("snapshots/{run}.snap")), studio.read("snapshots/0.snap"));
    }
}

#[test]
fn other_formats_volumes_and_several_players_are_mixed_to_stereo() {
    const CHORD: [[u32; 2]; 2] = [[100, 0], [0, 100]];
    let cases = [
        // Cutting the level down to 8 bits has taken a fiftieth of it.
        ("aplay mono.wav", [[98, 0], [98, 0]]),
        ("paplay mono.wav", [[98, 0], [98, 0]]),
        ("aplay floats.wav", CHORD),
        ("paplay floats.wav", CHORD),
        // The rear pair joins the front, 3 dB down.
        ("aplay quad.wav", [[171, 0], [0, 171]]),
        ("paplay --channel-map front-right,front-left chord.wav", [[0, 100], [100, 0]]),
        ("paplay --volume 32768 floats.wav", [[12, 0], [0, 12]]),
        // These libraries drop what is still queued when they are closed.
        ("out123 -o portaudio --rate 48000 < chord.raw", CHORD),
        ("ALSOFT_DRIVERS=alsa out123 -o openal --rate 48000 < chord.raw", CHORD),
        ("ALSOFT_DRIVERS=pulse out123 -o openal --rate 48000 < chord.raw", CHORD),
        (
            "aplay chord.wav & paplay --channel-map front-right,front-left chord.wav",
            [[100, 100], [100, 100]],
        ),
    ];
    let studio = Studio::new();
    studio.add_wav("mono.wav", 11_025, 1, 8);
    studio.add_wav("floats.wav", 96_000, 2, 32);
    studio.add_wav("quad.wav", 44_100, 4, 24);
    studio.play_all(cases.map(|(command, _)| command));
    for (run, (command, expected)) in cases.into_iter().enumerate() {
        assert_eq!(loudness(without_silence_around(&studio.recording(run))), expected, "{command}");
    }
}

#[test]
fn the_devices_are_listed() {
    let studio = Studio::new();
    studio.play_all(["aplay --list-devices; aplay --list-pcms; amixer; pactl info; pactl list"]);
    let log = studio.read("target/runs/0/log.txt");
    for line in [
        "card 0: gex [gex], device 0",
        "default:CARD=gex",
        "Default Sink: gex",
        "s16le 2ch 48000Hz",
        "Sink #0",
    ] {
        assert!(log.contains(line), "`{line}` is not in:\n{log}");
    }
    assert!(studio.read("snapshots/0.snap").contains("checkpoint all: exit, no sound"));
    assert!(!studio.has("target/runs/0/sound.wav"));
}

#[test]
fn a_checkpoint_notices_a_changed_sample_and_a_longer_pause() {
    let studio = Studio::new();
    let chord = std::fs::read(studio.path("home/chord.raw")).unwrap();
    let set = |gap: usize, last: u8| {
        let sound = [&chord[..], &vec![0; 4 * gap], &[1, 0, last, 0]].concat();
        std::fs::write(studio.path("home/both.raw"), sound).unwrap();
        studio.add_scenario("both", "aplay -f dat both.raw");
    };
    set(100, 0);
    studio.passes("test --accept", &[]);
    studio.passes("test --seeds 5", &[]);
    for (gap, last) in [(101, 0), (100, 1)] {
        set(gap, last);
        studio.fails("test", &["checkpoint all: exit, 0.502 s of sound"]);
    }
}
