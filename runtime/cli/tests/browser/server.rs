//! What `gex serve` hands out, and what it does not.

use std::os::unix::fs::symlink;

use gex_web::Content;

use crate::project::Project;
use crate::proxy::exchange;
use crate::tab::Served;

fn ask(served: &Served, request: &str, headers: &str) -> String {
    let head = format!("{request} HTTP/1.1\r\n{headers}\r\n");
    String::from_utf8_lossy(&exchange(served.port, &head)).into()
}

fn status(answer: &str) -> &str {
    answer.split(' ').nth(1).unwrap()
}

#[test]
fn nothing_is_served_but_the_page_and_the_games_own_files() {
    let project = Project::empty();
    project.write("root/inner/level", "0123456789");
    project.write("outside/level", "the secret");
    symlink(project.path("outside/level"), project.path("root/link")).unwrap();
    symlink("../outside", project.path("root/door")).unwrap();
    let served = Served::new(&project, "--mono guest --root root /game");
    let get = |path: &str, range: &str| {
        ask(&served, &format!("GET {path}"), &format!("host: localhost\r\nrange: bytes={range}"))
    };
    let [level, secret] =
        ["0123456789", "the secret"].map(|it| Content::of_bytes(it.as_bytes()).hash);
    let level = format!("/files/{level}");

    assert!(get("/", "0-").contains("cross-origin-embedder-policy: require-corp"));
    assert!(!get("/plan.json", "0-").contains(&secret));
    for (range, part) in [("2-4", "234"), ("7-", "789"), ("-2", "89"), ("9-99", "9")] {
        assert!(get(&level, range).ends_with(&format!("\r\n\r\n{part}")), "{range}");
    }
    assert_eq!([status(&get(&level, "10-")), status(&get(&level, "5-2"))], ["416"; 2]);
    let strays = ["/link", "/inner/level", "/../outside/level", "/files/../../outside/level"];
    for path in strays.into_iter().chain([&*format!("/files/{secret}"), "/files/", "/%2e%2e/"]) {
        assert_eq!(status(&get(path, "0-")), "404", "{path}");
    }
    assert_eq!(status(&ask(&served, "GET /plan.json", "host: rebound.example")), "421");
    assert_eq!(status(&ask(&served, &format!("DELETE {level}"), "host: localhost")), "405");

    // The same size and time, behind a link that was a folder when the server looked.
    let modified = project.path("root/inner/level").metadata().unwrap().modified().unwrap();
    std::fs::File::open(project.path("outside/level")).unwrap().set_modified(modified).unwrap();
    std::fs::remove_dir_all(project.path("root/inner")).unwrap();
    symlink("../outside", project.path("root/inner")).unwrap();
    assert_eq!(status(&get(&level, "0-")), "410");
}

#[test]
fn a_wrong_command_says_why() {
    let project = Project::with_program("", "exit: 0");
    project.fails("serve --port 0 small --script", &["flags go before the scenario"]);
    project.fails("serve --port 0 --root absent /game", &["cannot serve absent"]);
    project.fails("serve --port 0 --root games --mount games:/g:rw /game", &["cannot write"]);
    let served = Served::new(&project, "small");
    project.fails(&format!("serve --port {} small", served.port), &["choose another with --port"]);
}
