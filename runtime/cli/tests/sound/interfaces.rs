//! What players leave out: running dry, pausing, waiting and asking for the time.

use crate::studio::Studio;

fn check_on_both_hosts(program: &str, soname: &str) {
    let studio = Studio::new();
    studio.add_program(program, soname);
    studio.add_scenario(program, &format!("exec ./{program}"));
    studio.passes("test --accept", &[]);
    studio.passes("test --host browser", &["host-browser  passed"]);
    assert!(studio.recording(program) == studio.recording(format!("{program}.host-browser")));
}

#[test]
fn an_alsa_stream_follows_the_clock() {
    check_on_both_hosts("alsa", "libasound.so.2");
}

#[test]
fn a_pulseaudio_stream_follows_the_clock() {
    check_on_both_hosts("pulse", "libpulse.so.0");
}

#[test]
fn wild_calls_to_the_card_get_errors() {
    let studio = Studio::new();
    studio.add_program("wild", "libasound.so.2");
    studio.play_all(["./wild"]);
}
