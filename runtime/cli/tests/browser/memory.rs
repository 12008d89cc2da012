//! The page in a browser that limits its memory.

use crate::project::Project;
use crate::tab::{Served, Tab};

fn play(source: &str, gibibytes: u64) -> Tab {
    let project = Project::with_source(source, "exit: 0");
    let served = Served::new(&project, "small");
    let mut tab = Tab::limited(&project, gibibytes);
    tab.go(served.port);
    tab.wait_for("document.querySelector('#card:not(.loading)')");
    tab
}

#[test]
fn a_mapping_past_the_limit_fails_with_a_reason_and_the_game_goes_on() {
    let source = r#"
        #include <sys/mman.h>
        void map(long size) {
            char *start = mmap(0, size, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            if (start == MAP_FAILED) printf("%m,"); else printf("%d,", ++start[size - 1]);
        }
        int main(void) { map(10L << 30); map(1L << 30); }"#;
    let mut tab = play(source, 8);
    let log = tab.finish();
    assert!(log.contains("Cannot allocate memory,1,"), "{log}");
    assert!(tab.text("trouble").contains("This browser refuses the game a memory of"));
}

#[test]
fn children_that_have_ended_leave_their_room() {
    let source = r#"
        #include <sys/mman.h>
        #include <sys/wait.h>
        int main(void) {
            int status, grown = 0;
            for (int i = 0; i < 60; i++) {
                long size = i % 10 == 9 ? 1L << 30 : 4096;
                if (fork() == 0) _exit(mmap(0, size, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
                grown += wait(&status) > 0 && status == 0;
            }
            printf("%d children", grown);
        }"#;
    assert_eq!(play(source, 8).finish().trim(), "60 children");
}

#[test]
fn a_browser_with_no_room_for_the_runtime_says_so() {
    let explanation = play("int main(void) {}", 2).text("explanation");
    assert_eq!(explanation, "This browser refuses the game a memory of 2048 MiB.");
}
