//! The game's own x86 Mono, with its JIT and its collector's signals.

use crate::project::Project;

const SCENARIO: &str = "games/unity-3dball/scenario.yaml";

#[test]
fn long_3dball_plays_a_thousand_steps_on_its_own_mono() {
    let project = Project::with_copies(&["games/unity-3dball"]);
    let scenario = project.read(SCENARIO);
    let (start, _) = scenario.split_once("\ncheckpoints:").unwrap();
    let rest = "checkpoints: [{ name: last, at: message 1001 }]\nexit: 0";
    project.write(SCENARIO, &format!("{start}\n{rest}\n"));
    project.edit(SCENARIO, r#"["", --mono guest]"#, "[--mono guest]");
    project.edit(SCENARIO, "times: 200", "times: 1000");
    project.passes("test --accept", &[]);
    assert!(project.read("snapshots/unity-3dball.snap").contains("messages 1 to 1001"));
}
