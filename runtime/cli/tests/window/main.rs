//! `gex run --window` and `gex record --window`, each on an Xvfb of its own.

#[path = "../sound/guest.rs"]
mod guest;
mod player;
#[path = "../harness/project.rs"]
#[expect(dead_code, reason = "the harness's tests use the rest")]
mod project;
mod xvfb;

use std::thread;
use std::time::Duration;

use player::{Player, eventually};
use project::{Project, check};

const RED: u32 = 0xff_0000;
const BLUE: u32 = 0x00_00ff;

const KEY_W: u8 = 25;
const KEY_G: u8 = 42;
const KEY_M: u8 = 58;
const KEY_LEFT: u8 = 113;

const SCENARIO: &str =
    "version: 1\nroot: sound-root\nhome: home\ncommand: [./game]\ntime_limit: 300\n";

fn project() -> Project {
    let project = Project::empty();
    project.write("games/game/home/empty", "");
    guest::compile("window/game.c", "libSDL2-2.0.so.0", &project.path("games/game/home/game"));
    project
}

fn run(project: &Project, words: &str) -> Player {
    let mut gex = project.gex("run --window --mount games/game/home:/home --root");
    gex.arg(guest::root()).args(words.split(' '));
    Player::start(gex)
}

/// Turns on the game's steering, and waits until gex has taken the pointer to the middle.
fn steer(player: &Player, middle: [i16; 2]) {
    player.tap(KEY_M);
    eventually("the grab", || (player.pointer() == middle).then_some(()));
    player.hears("release M");
    // SDL takes the first move only as a place to start from.
    player.move_by([1, 1]);
    player.hears("move by");
    eventually("the warp", || (player.pointer() == middle).then_some(()));
}

#[test]
fn the_game_is_shown_and_gets_the_keyboard_and_the_mouse() {
    let project = project();
    let mut player = run(&project, "/home/game");
    player.sees(50, &[(RED, 100), (BLUE, 100)]);
    assert_eq!(player.title(), "Jeu d'essai é");

    player.move_to([30, 40]);
    player.hears("move 30 40");
    player.click(3);
    player.click(5);
    player.tap(KEY_LEFT);
    assert_eq!(
        player.hears("release Left"),
        ["press button 3", "release button 3", "wheel 1", "press Left"]
    );

    // The desktop repeats a key that is held this long. Losing the keyboard lets go of it.
    player.key(KEY_W, true);
    thread::sleep(Duration::from_secs(1));
    player.click(1);
    assert_eq!(player.hears("release button 1"), ["press W", "press button 1"]);
    player.set_focus(false);
    player.hears("release W");

    player.close();
    assert!(player.exit_status().success());
}

#[test]
fn a_game_that_steers_by_the_mouse_gets_every_move_and_no_edge() {
    let project = project();
    let player = run(&project, "/home/game");
    player.move_to([10, 10]);
    steer(&player, [100, 50]);
    // Together these go twice across the screen.
    for _ in 0..40 {
        player.move_by([40, -7]);
        player.hears("move by 40 -7");
        eventually("the warp", || (player.pointer() == [100, 50]).then_some(()));
        // The game must put its own pointer back, too.
        player.tap(KEY_W);
        assert_eq!(player.hears("release W"), ["press W"]);
    }

    player.set_focus(false);
    eventually("the pointer's release", || {
        player.move_to([700, 500]);
        (player.pointer() == [700, 500]).then_some(())
    });
    player.set_focus(true);
    eventually("the second grab", || (player.pointer() == [100, 50]).then_some(()));
    player.tap(KEY_M);
    eventually("the end of steering", || {
        player.move_to([700, 500]);
        (player.pointer() == [700, 500]).then_some(())
    });
    player.move_to([20, 30]);
    player.hears("move 20 30");
}

#[test]
fn the_player_and_the_game_can_each_resize_the_window() {
    resize_both_ways("/home/game");
}

#[test]
fn a_game_that_draws_with_opengl_is_shown_at_each_size() {
    resize_both_ways("--renderer pinned /home/game opengl");
}

fn resize_both_ways(words: &str) {
    let project = project();
    let player = run(&project, words);
    player.sees(50, &[(RED, 100), (BLUE, 100)]);
    player.resize(500, 120);
    player.hears("resize 500 120");
    player.sees(119, &[(RED, 250), (BLUE, 250)]);
    player.tap(KEY_G);
    eventually("the game's size", || (player.size() == [360, 200]).then_some(()));
    player.sees(199, &[(RED, 180), (BLUE, 180)]);
}

#[test]
fn a_game_of_one_size_is_scaled_and_one_that_will_not_quit_is_ended() {
    let project = project();
    let mut player = run(&project, "--seed 1 /home/game stubborn");
    player.resize(600, 200);
    player.sees(199, &[(0, 100), (RED, 200), (BLUE, 200), (0, 100)]);
    player.move_to([160, 80]);
    assert!(!player.hears("move 30 40").iter().any(|line| line.starts_with("resize")));

    player.close();
    player.hears("close");
    player.close();
    assert_eq!(player.exit_status().code(), Some(128 + 15));
}

#[test]
fn a_desktop_that_is_missing_or_goes_away_is_named() {
    let project = project();
    let mut without = project.gex("run --window true");
    check(without.env_remove("DISPLAY"), false, &["gex: cannot open a window: DISPLAY is not set"]);
    project.write("games/game/scenario.yaml", &format!("{SCENARIO}exit: 0\n"));
    project.write("games/game/input.txt", "frame 9: close\n");
    check(
        project.gex("record --window --replace game").env("DISPLAY", "nonsense"),
        false,
        &["`nonsense`"],
    );
    assert_eq!(project.read("games/game/input.txt"), "frame 9: close\n");

    let mut player = run(&project, "/home/game");
    player.xvfb.end();
    assert_eq!(player.exit_status().code(), Some(125));
    player.hears("gex: the window is lost");
}

#[test]
fn what_is_recorded_through_the_window_replays_to_the_same_frames() {
    let project = project();
    project.write("games/game/scenario.yaml", &format!("{SCENARIO}exit: 0\n"));
    let mut player = Player::start(project.gex("record --window game"));
    player.move_to([30, 40]);
    player.click(1);
    player.click(4);
    player.resize(300, 150);
    player.sees(149, &[(RED, 150), (BLUE, 150)]);
    steer(&player, [150, 75]);
    player.move_by([-12, 5]);
    player.hears("move by -12 5");
    player.close();
    assert!(player.exit_status().success());

    let script = project.read("games/game/input.txt");
    let mut actions: Vec<_> = script.lines().map(|line| line.split_once(": ").unwrap().1).collect();
    // Each press of a button says again where the pointer is.
    let place = actions.remove(0);
    assert_eq!(place, "move 30 40");
    actions.retain(|&action| action != place);
    let expected = "press button left,release button left,wheel -1,resize 300 150,\
                    press m,release m,move by 1 1,move by -12 5";
    assert_eq!(actions.join(","), expected);

    let frames = |run: &str| {
        let timeline = project.read(&format!("target/runs/{run}/timeline.jsonl"));
        timeline
            .lines()
            .filter(|line| line.contains(r#"{"frame":"#))
            .map(String::from)
            .collect::<Vec<_>>()
    };
    let recorded = frames("game.recording");
    project.write("games/game/input.txt", &format!("{script}frame {}: close\n", recorded.len()));
    project.passes("test --accept", &[]);
    assert_eq!(frames("game"), recorded);
}
