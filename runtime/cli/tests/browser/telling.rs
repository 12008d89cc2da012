//! What the page says when the game cannot run, or dies.

use serde_json::json;

use crate::project::Project;
use crate::proxy::Proxy;
use crate::tab::{Served, Tab};

#[test]
fn a_browser_that_cannot_run_the_game_is_told_why() {
    let project = Project::with_program("", "exit: 0");
    let served = Served::new(&project, "small");
    let unisolated = Proxy::new(served.port, |_, _, answer| {
        let name = b"cross-origin-opener-policy";
        let at = answer.windows(name.len()).position(|it| it == name).unwrap();
        answer[at] = b'x';
    });
    let mut tab = Tab::open(unisolated.port);
    tab.finish();
    assert!(tab.text("explanation").contains("only in a cross-origin isolated page"));

    // No flag turns 64-bit memories off any more, so this refuses a module whose memory is one.
    let source = "{ const { validate } = WebAssembly;
        WebAssembly.validate = (it) => !(it[8] == 5 && it[11] & 4) && validate(it); }";
    tab.call("Page.enable", json!({}));
    tab.call("Page.addScriptToEvaluateOnNewDocument", json!({ "source": source }));
    tab.go(served.port);
    tab.finish();
    assert!(tab.text("explanation").starts_with("This browser lacks WebAssembly's 64-bit memory."));
}

#[test]
fn a_crash_is_reported_in_the_page_at_either_tier() {
    let source = r#"
        int load(int *place) { return *place; }
        int main(int count, char **words) {
            puts("<img src=x onerror=alert(1)>");
            fflush(stdout);
            load(&count);
            return load((int *)8);
        }"#;
    let project = Project::with_source(source, "exit: 0");
    let mut tab = Tab::blank();
    for (tier, cause) in [("interpreted", "bad read of 0x8"), ("eager", "out of bounds")] {
        let served = Served::new(&project, &format!("--tier {tier} small"));
        tab.go(served.port);
        assert!(tab.finish().starts_with("<img src=x onerror=alert(1)>\n"));
        assert_eq!(tab.evaluate("document.images.length"), 0);
        assert_eq!(tab.text("explanation"), "It ended because the game was killed by SIGSEGV.");
        let report = tab.text("report");
        for part in ["SIGSEGV in thread", cause, "/home/player/game+0x"] {
            assert!(report.contains(part), "{report}");
        }
    }
}
