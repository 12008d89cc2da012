//! How files reach the page, and how the home stays in it.

use std::fs::File;
use std::os::unix::fs::FileExt;

use crate::project::Project;
use crate::proxy::Proxy;
use crate::tab::{Served, Tab};

const FAR: u64 = 4_800_000_000;

/// A game that prints a word from deep in a sparse file.
fn reader(size: u64, offset: u64) -> Project {
    let body = format!(
        r#"char word[6] = "";
        if (pread(open("/data/big", 0), word, 5, {offset}) < 0) perror("read"); else puts(word);"#
    );
    let source = format!("#include <fcntl.h>\nint main(void) {{ {body} }}");
    let project = Project::with_source(&source, "exit: 0");
    project.write("data/big", "");
    let file = File::options().write(true).open(project.path("data/big")).unwrap();
    file.set_len(size).unwrap();
    file.write_all_at(b"found", offset).unwrap();
    project
}

fn serve(project: &Project) -> Served {
    let folders = "--root target/pins/base-root --mount games/small/home:/game --mount data:/data";
    Served::new(project, &format!("{folders} --mono guest /game/game"))
}

#[test]
fn only_the_chunks_that_are_read_are_fetched_and_only_once() {
    let project = reader(5 << 30, FAR);
    let served = serve(&project);
    let proxy = Proxy::new(served.port, |_, _, _| ());
    let mut tab = Tab::open(proxy.port);
    assert_eq!(tab.finish().trim(), "found");
    let ranges = proxy.take_ranges();
    let total: u64 = ranges.iter().map(|(first, last)| last + 1 - first).sum();
    assert!(total < 4 << 20, "{total} bytes were fetched");
    assert_eq!(ranges.iter().filter(|(first, last)| (*first..=*last).contains(&FAR)).count(), 1);

    tab.go(proxy.port);
    assert_eq!(tab.finish().trim(), "found");
    assert_eq!(proxy.take_ranges(), []);
}

#[test]
fn a_short_read_is_tried_again() {
    let project = reader(1 << 20, 600_000);
    let served = serve(&project);
    let proxy = Proxy::new(served.port, |request, repeats, answer| {
        if request.contains("range:") && repeats == 0 {
            answer.pop();
        }
    });
    let mut tab = Tab::open(proxy.port);
    assert_eq!((tab.finish().trim(), &*tab.text("trouble")), ("found", ""));
}

#[test]
fn a_read_that_keeps_failing_is_eio_and_is_shown() {
    let project = reader(1 << 20, 600_000);
    let served = serve(&project);
    project.write("data/big", "changed");
    let mut tab = Tab::open(served.port);
    let log = tab.finish();
    assert!(log.contains("read: Input/output error"), "{log}");
    assert_eq!(
        tab.text("trouble"),
        "Part of /big could not be loaded: the server answered 410 Gone"
    );
}

#[test]
fn the_home_is_as_the_game_left_it() {
    let body = r#"
        struct stat status; char text[9] = "";
        if (access("seeded", F_OK) == 0) {
            unlink("seeded"); mkdir("saves", 0700); mkdir("empty", 0755);
            write(creat("saves/\xff one", 0600), "level 7", 7);
            return symlink("saves/\xff one", "latest");
        }
        int file = open("latest", O_RDONLY);
        read(file, text, 8); fstat(file, &status);
        printf("%s %o %d\n", text, status.st_mode & 0777, access("empty", F_OK));"#;
    let source = format!("#include <fcntl.h>\n#include <sys/stat.h>\nint main(void) {{ {body} }}");
    let project = Project::with_source(&source, "exit: 0");
    project.write("games/small/home/seeded", "");
    let served = Served::new(&project, "small");
    let mut tab = Tab::open(served.port);
    assert_eq!(tab.finish(), "");
    for _ in 0..2 {
        tab.go(served.port);
        assert_eq!(tab.finish().trim(), "level 7 600 0");
    }
}
