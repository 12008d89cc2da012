//! Sound in real time, on the host's device and in the page.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::json;

use crate::guest;
use crate::project::check;
use crate::studio::{Studio, chord, without_silence_around};
use crate::tab::{Served, Tab};

/// `gex run`, where the host's ALSA has these settings and no others, and so no real device.
fn with_host_device(studio: &Studio, settings: &str, words: &str) -> Command {
    studio.write("host/alsa.conf", settings);
    _ = symlink(guest::library("libasound.so.2"), studio.path("host/libasound.so.2"));
    let mut gex = studio.gex("run --mount home:/home --root");
    gex.arg(guest::root()).args(words.split(' '));
    gex.env("ALSA_CONFIG_PATH", studio.path("host/alsa.conf"));
    gex.env("LD_LIBRARY_PATH", studio.path("host"));
    gex
}

const TO_A_FILE: &str = r#"pcm.default { type file; file "heard.raw"; slave.pcm { type null } }"#;

/// Each player has all of the chord queued before it starts, so a busy machine leaves no gap.
#[test]
fn the_hosts_default_device_gets_the_very_samples() {
    for player in ["aplay --buffer-time 2000000", "paplay"] {
        let studio = Studio::new();
        check(
            &mut with_host_device(&studio, TO_A_FILE, &format!("{player} /home/chord.wav")),
            true,
            &[],
        );
        let bytes = fs::read(studio.path("heard.raw")).unwrap();
        let levels: Vec<_> = bytes.as_chunks().0.iter().copied().map(i16::from_le_bytes).collect();
        assert!(without_silence_around(levels.as_chunks().0) == chord(), "{player}");
    }
}

#[test]
fn a_host_with_no_device_says_so_once_and_a_seeded_run_asks_for_none() {
    let studio = Studio::new();
    let twice = "aplay -q /home/chord.wav /home/chord.wav";
    let said = check(&mut with_host_device(&studio, "", twice), true, &[]);
    let cause = "ALSA's default device gave \"No such file or directory\"";
    assert_eq!(said, format!("gex: there is no sound, because {cause}\n"));
    assert_eq!(
        check(&mut with_host_device(&studio, "", &format!("--seed 1 {twice}")), true, &[]),
        ""
    );
}

#[test]
fn gex_links_to_no_library_for_sound_or_windows() {
    let mut gex = Command::new(env!("CARGO_BIN_EXE_gex"));
    let libraries = check(gex.env("LD_TRACE_LOADED_OBJECTS", "1"), true, &["libc.so"]);
    let unwanted = ["libasound", "libpulse", "libX", "libxcb", "libwayland"];
    assert!(!unwanted.iter().any(|name| libraries.contains(name)), "{libraries}");
}

/// Splits whatever the page plays, and gives `pitches()` the loudest frequency of each side.
const LISTENER: &str = "{
    const connect = AudioNode.prototype.connect;
    let sides, splitter;
    AudioBufferSourceNode.prototype.connect = function (target) {
        splitter ??= new ChannelSplitterNode(this.context);
        sides ??= [0, 1].map((side) =>
            connect.call(splitter, new AnalyserNode(this.context, { fftSize: 8192 }), side));
        if (target === this.context.destination) connect.call(this, splitter);
        return connect.call(this, target);
    };
    window.pitches = () => sides?.map((analyser) => {
        const levels = new Float32Array(4096);
        analyser.getFloatFrequencyData(levels);
        return Math.round(levels.indexOf(Math.max(...levels)) * 48000 / 8192 / 20) * 20;
    }).join();
}";

#[test]
fn the_page_plays_once_the_player_has_touched_it() {
    let studio = Studio::new();
    studio.add_scenario("loop", "echo ready; while :; do paplay chord.wav; done");
    let served = Served::new(&studio, "loop");
    let mut tab = Tab::blank();
    tab.call("Page.enable", json!({}));
    tab.call("Page.addScriptToEvaluateOnNewDocument", json!({ "source": LISTENER }));
    tab.go(served.port);
    tab.wait_for("document.getElementById('last-line').textContent == 'ready'");
    for kind in ["mousePressed", "mouseReleased"] {
        let click = json!({ "type": kind, "x": 50, "y": 300, "button": "left", "clickCount": 1 });
        tab.call("Input.dispatchMouseEvent", click);
    }
    tab.wait_for("pitches() == '440,1000'");
}
