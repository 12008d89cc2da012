//! The keys of a scenario that the repository's own games do not use.

use std::fs;

use crate::project::{Project, check};

#[test]
fn captures_files_and_player_prefs_reach_the_snapshot() {
    let body = r#"
        printf("level 7 at %p\nseen %p\n", main, main);
        rename(".config/unity3d/Maker/Game/prefs", "saved");"#;
    let keys = r"
player_prefs: { Maker/Game: { Volume: 0.5 } }
redact: ['0x\w+']
milestones: [{ name: level, regex: 'level (?<number>\d+)' }, { name: seen, text: seen }]
checkpoints: [{ name: save, at: exit, file: /home/player/saved }]
exit: 0";
    let project = Project::with_program(body, keys);
    project.passes("test --accept", &["2 milestones, 1 checkpoint, exit 0"]);
    let start = "milestone level: number=7\nmilestone seen: seen [redacted]\ncheckpoint save: /home/player/saved, ";
    assert!(project.read("snapshots/small.snap").contains(start));
    assert!(project.read("target/runs/small/files/save").contains(r#""Volume" type="float">0.5<"#));
}

#[test]
fn input_comes_at_its_time_even_while_the_game_sleeps() {
    let keys = "exit: 0\nmilestones: [{ name: up, text: up }]\ninput: [{ at: 30 s, do: tap a }]";
    let project = Project::with_program(r#"sleep(10); puts("up"); sleep(50);"#, keys);
    project.write("games/small/input.txt", "milestone up + 2 s: type hi\n");
    project.passes("test --accept", &[]);
    let log = project.read("target/runs/small/timed-log.txt");
    let inputs: Vec<_> = log.lines().filter_map(|line| line.split_once("] input: ")).collect();
    let inputs =
        inputs.iter().map(|(time, action)| (time[1..].trim().split('.').next().unwrap(), *action));
    assert_eq!(inputs.collect::<Vec<_>>(), [("12", "type hi"), ("30", "tap a")]);
}

#[test]
fn a_matrix_plays_every_seed_with_every_set_of_options() {
    let keys = "exit: 0\nmatrix: { seeds: [0, 5], options: ['', --tier interpreted] }";
    let names =
        ["small ", "small.tier-interpreted ", "small.seed-5 ", "small.seed-5.tier-interpreted "];
    let said = Project::with_program("", keys).passes("test --accept", &names);
    assert_eq!(said.matches(" passed ").count(), 4);
}

const DOOM: &str = "games/doom/scenario.yaml";

/// Doom up to its main menu, with this as the only checkpoint.
fn doom_menu(checkpoint: &str) -> Project {
    let project = Project::with_copies(&["games/doom"]);
    let scenario = project.read(DOOM);
    let start = scenario.split("\ninput:").next().unwrap();
    project.write(
        DOOM,
        &format!("{start}\ncheckpoints: [{{ name: menu, at: frame 20{checkpoint} }}]\n"),
    );
    project
}

#[test]
fn masks_and_a_tolerance_forgive_only_what_they_cover() {
    let project = doom_menu(", tolerance: { pixels: 10 }");
    project.write("games/doom/input.txt", "frame 5: tap Escape\n");
    project.passes("test --accept", &[]);
    // This moves the menu's cursor, which is left of its entries.
    project.write("games/doom/input.txt", "frame 5: tap Escape\nframe 10: tap Down\n");
    project.fails("test", &["`menu` differs from its reference image", "and 10 may"]);
    project.edit(DOOM, "tolerance:", "masks: [[200, 0, 120, 240]], tolerance:");
    project.fails("test", &["`menu` differs from its reference image"]);
    project.edit(DOOM, "200, 0, 120", "0, 0, 120");
    project.passes("test", &[]);
}

#[test]
fn a_recording_replays_to_the_frame_that_was_seen() {
    let project = doom_menu("");
    project.write("commands", "wait 4\ntap Escape\njump\nwait 5\nTAP down\nwait 10\nlook\n");
    let commands = fs::File::open(project.path("commands")).unwrap();
    let said = check(project.gex("record doom").stdin(commands), true, &["`jump` is not"]);
    assert_eq!(project.read("games/doom/input.txt"), "frame 5: tap Escape\nframe 10: TAP down\n");
    project.fails("record doom", &["give `--replace`"]);

    project.passes("test --accept", &[]);
    let seen = &said.split_once("frame-20.png has ").unwrap().1[.."hash 0123456789abcdef".len()];
    assert!(project.read("snapshots/doom.snap").contains(seen));
}
