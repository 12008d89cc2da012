//! Doom, played in real time with the browser's own key and mouse events. Every wait is counted in
//! the game's frames, so that a busy machine changes nothing.

use std::time::Duration;

use serde_json::json;

use crate::project::Project;
use crate::tab::{Served, Tab};

/// The brightness of each pixel of the view, above the weapon and below the messages.
const VIEW: &str = "{
    const { data } = document.getElementById('screen').getContext('2d').getImageData(0, 20, 320, 100);
    Array.from(data.filter((_, index) => index % 4 == 1))
}";

const HAS_SAVE: &str = "navigator.storage.getDirectory()
    .then((root) => root.getDirectoryHandle('gex-home-doom'))
    .then((home) => home.getFileHandle('index.json')).then((index) => index.getFile())
    .then((file) => file.text()).then((text) => text.includes('doomsav0.dsg'), () => false)";

impl Tab {
    fn mouse(&mut self, kind: &str, x: u32) {
        let button = if kind == "mouseMoved" { "none" } else { "left" };
        let event = json!({ "type": kind, "x": x, "y": 300, "button": button, "clickCount": 1 });
        self.call("Input.dispatchMouseEvent", event);
        self.play_on(3);
    }

    fn view(&mut self) -> Vec<u8> {
        serde_json::from_value(self.evaluate(VIEW)).unwrap()
    }
}

/// How many pixels in a hundred differ.
fn difference(one: &[u8], other: &[u8]) -> usize {
    one.iter().zip(other).filter(|(one, other)| one != other).count() * 100 / one.len()
}

#[test]
fn a_game_is_played_saved_and_loaded_after_a_reload() {
    let project = Project::with_doom();
    let served = Served::new(&project, "doom");
    let mut tab = Tab::open(served.port);
    tab.start_doom();
    let start = tab.view();

    tab.hold("ArrowUp", 10);
    tab.play_on(80);
    let walked = tab.view();
    assert!(difference(&start, &walked) > 50, "the key did not move the player");

    tab.mouse("mousePressed", 500);
    tab.mouse("mouseReleased", 500);
    tab.wait_for("document.pointerLockElement");
    (1..=5).for_each(|step| tab.mouse("mouseMoved", 500 + 20 * step));
    tab.play_on(60);
    let turned = tab.view();
    assert!(difference(&walked, &turned) > 50, "the mouse did not turn the player");

    tab.tap("F2 Enter KeyA Enter");
    tab.wait_for(HAS_SAVE);
    tab.go(served.port);
    tab.play_on(10);
    assert!(difference(&turned, &tab.view()) > 50, "the page was not reloaded");
    tab.tap("F3 Enter");
    tab.play_on(80);
    // A light there blinks, and half the view with it.
    let mut differences = Vec::new();
    while differences.last().is_none_or(|&apart| apart >= 20) {
        assert!(differences.len() < 100, "the loaded view is not as it was saved: {differences:?}");
        differences.push(difference(&turned, &tab.view()));
        tab.play_on(1);
    }
}

/// Doom draws 35 frames a second at most. This alone needs a processor to spare, and waits for one.
#[test]
fn long_a_game_runs_at_its_full_rate() {
    let project = Project::with_doom();
    let served = Served::new(&project, "doom");
    let mut tab = Tab::open(served.port);
    tab.start_doom();
    tab.key("keyDown", "ArrowLeft");
    let mut rates = Vec::new();
    while rates.last().is_none_or(|&rate| rate < 34.5) {
        assert!(rates.len() < 40, "it never ran at full speed: {rates:.1?}");
        rates.push(tab.rate(Duration::from_secs(5)));
    }
    println!("frames a second: {rates:.1?}");
}
