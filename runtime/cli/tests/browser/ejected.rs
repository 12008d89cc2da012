//! `gex eject`, and its sites on a static host.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::UNIX_EPOCH;

use serde_json::{Value, json};

use crate::hosting::StaticHost;
use crate::project::{Project, SCENARIO, check, repository};
use crate::proxy::Proxy;
use crate::tab::Tab;

/// It counts its visits in its home. From the second on it goes beyond its scenario, into a file and a
/// loop that the first never touches.
const COUNTER: &str = r#"
    long churn(long value, int turns) { while (turns--) value = value * 31 + 7; return value; }
    int secret(void) {
        char word[16] = "";
        for (volatile int i = 0; i < 1000000; i++);
        FILE *file = fopen("/game/secret", "r");
        return puts(fgets(word, sizeof word, file) ?: "unreadable");
    }
    int main(void) {
        int visits = 0;
        FILE *save = fopen("visits", "r");
        if (save) fscanf(save, "%d", &visits);
        fprintf(fopen("visits", "w"), "%d", ++visits);
        printf("edition 1, visit %d, %lx\n", visits, churn(1, 30000000));
        if (visits > 1) secret();
    }"#;

const HAS_PRELOADED: &str = "!document.getElementById('download').hidden";

/// The program is outside the home, since a saved home takes the place of the seed.
fn counter(source: &str) -> Project {
    let project = Project::with_source(source, "exit: 0\nsnapshot_stdout: true");
    project.write("copy/secret", "found");
    project.write("copy/LICENSE.txt", "The counter may be counted on.");
    fs::rename(project.path("games/small/home/game"), project.path("copy/game")).unwrap();
    project.write("gex.local.yaml", "version: 1\ngames: { counter: copy }\n");
    let hash = gex_toolchain::sha256(&project.path("copy/secret")).unwrap();
    let mount = format!("mounts: {{ /game: {{ local: counter, sha256: {{ secret: {hash} }} }} }}");
    project.edit(SCENARIO, "command: [./game]", &format!("command: [/game/game]\n{mount}"));
    project
}

/// Each file's bytes, by its path in the folder.
fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let read = |file: PathBuf| (file.strip_prefix(folder).unwrap().into(), fs::read(file).unwrap());
    gex_toolchain::walk(folder).unwrap().into_iter().map(read).collect()
}

fn manifest(site: &Path) -> Value {
    let (_, bytes) = files(site).into_iter().find(|(path, _)| path.ends_with("site.json")).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

/// The numbers on the line of a coverage report that starts with these words.
#[track_caller]
fn figures(report: &str, words: &str) -> Vec<u64> {
    let line = report.lines().find_map(|line| line.strip_prefix(words));
    let line = line.unwrap_or_else(|| panic!("`{words}` is not in:\n{report}"));
    line.split(' ').filter_map(|word| word.parse().ok()).collect()
}

const INTERPRETED: &str = "x86 instructions interpreted:";

/// The coverage of the run whose folder has `word` in its name.
fn coverage(project: &Project, word: &str) -> String {
    let mut runs = project.path("target/runs").read_dir().unwrap().map(|it| it.unwrap());
    let run = runs.find(|it| it.file_name().to_string_lossy().contains(word)).unwrap();
    fs::read_to_string(run.path().join("coverage.txt")).unwrap()
}

/// Plays a scenario in its site, against the snapshot. Returns the run's coverage.
fn check_scenario(project: &Project, name: &str, url: &str) -> String {
    project.passes(&format!("test {name} --site {url}"), &["passed"]);
    let report = coverage(project, ".site-");
    assert_eq!(figures(&report, "x86 functions compiled at run time:"), [0], "{report}");
    let [interpreted, mut all] = figures(&report, INTERPRETED)[..] else { panic!("{report}") };
    // That total is a lower bound. Only the interpreter can count every instruction.
    if interpreted * 1000 >= all {
        project.passes(&format!("test {name} --host browser --options=--tier=interpreted"), &[]);
        all = figures(&coverage(project, "interpreted"), INTERPRETED)[1];
    }
    assert!(interpreted * 1000 < all, "of {all} instructions:\n{report}");
    report
}

#[test]
fn a_library_is_translated_for_all_the_processes_that_run_it() {
    // The second process has libc at another address, and each sorts or prints what the other does not.
    let source = r#"
        int order(const void *a, const void *b) { return *(int *)a - *(int *)b; }
        int main(int count, char **arguments) {
            static int numbers[20000];
            char text[32];
            for (int i = 0; i < 20000; i++)
                numbers[i] = count > 1 ? snprintf(text, sizeof text, "%d", i) : i * 7919 % 20011;
            if (count > 1) return printf("printf is at %p\n", printf) < 0;
            qsort(numbers, 20000, sizeof *numbers, order);
            printf("printf is at %p\n", printf);
            fflush(stdout);
            setenv("LD_PRELOAD", "libm.so.6", 1);
            return execl(arguments[0], "game", "again", NULL);
        }"#;
    let project = counter(source);
    project.passes("test --accept", &[]);
    let snapshot = project.read("snapshots/small.snap");
    let places: BTreeSet<_> = snapshot.lines().filter(|it| it.contains("printf is at")).collect();
    assert_eq!(places.len(), 2, "{snapshot}");
    project.passes("eject small --out www", &[]);
    let host = StaticHost::new(&project.path("www"));
    project.passes(&format!("test small --site {}", host.url("")), &["passed"]);
    let report = coverage(&project, ".site-");
    assert_eq!(figures(&report, "x86 functions compiled at run time:"), [0], "{report}");
}

#[test]
fn a_site_under_a_path_plays_its_scenario_and_translates_nothing() {
    let project = counter(COUNTER);
    project.passes("test --accept", &[]);
    let said =
        ["x86 functions compiled at run time: 0", "libc6: ", "/game/LICENSE.txt", "gex: MIT"];
    let summary = project.passes("eject small --out www/games/counter", &said);
    assert!(!summary.contains("mono"), "{summary}");
    assert!(project.read("www/games/counter/licences.txt").contains("may be counted on"));

    let host = StaticHost::new(&project.path("www"));
    check_scenario(&project, "small", &host.url("games/counter/"));
    project.fails(&format!("test small --site {}", host.url("games/")), &["not a page of gex's"]);
}

#[test]
fn a_player_goes_beyond_the_scenario_and_offline_and_keeps_saves_through_a_new_ejection() {
    let project = counter(COUNTER);
    project.passes("eject small --out www/counter", &[]);
    let host = StaticHost::new(&project.path("www"));
    let (mut tab, url) = (Tab::blank(), host.url("counter/"));
    let mut play = |start: &str, end: &str| {
        tab.visit(&url);
        let log = tab.finish();
        assert!(log.starts_with(start) && log.trim_end().ends_with(end), "{log}");
        tab.wait_for(HAS_PRELOADED);
    };
    play("edition 1, visit 1,", "");
    play("edition 1, visit 2,", "found");

    let second = counter(&COUNTER.replace("edition 1", "edition 2"));
    second.passes(&format!("eject small --out {}", project.path("www/counter").display()), &[]);
    play("edition 2, visit 3,", "found");
    drop(host);
    play("edition 2, visit 4,", "found");
}

#[test]
fn offline_there_is_what_was_preloaded_until_the_rest_is_downloaded() {
    let project = counter(COUNTER);
    project.passes("eject small --out www", &[]);
    let host = StaticHost::new(&project.path("www"));
    let url = host.url("");
    let [mut hasty, mut thorough] = [(); 2].map(|()| {
        let mut tab = Tab::blank();
        tab.visit(&url);
        tab.finish();
        tab.wait_for(HAS_PRELOADED);
        tab
    });
    thorough.evaluate("document.getElementById('download').click()");
    thorough.wait_for("document.getElementById('download').textContent === 'All downloaded'");
    drop(host);

    thorough.visit(&url);
    assert!(thorough.finish().contains("found"));
    hasty.visit(&url);
    let log = hasty.finish();
    assert!(log.contains("visit 2") && log.contains("unreadable"), "{log}");
    assert!(hasty.text("trouble").contains("/secret could not be loaded"));
}

#[test]
fn a_damaged_chunk_is_fetched_again() {
    let project = counter(COUNTER);
    project.passes("eject small --out www", &[]);
    let host = StaticHost::new(&project.path("www"));
    // Some preloaded chunks are not unpacked, so only their hash can tell.
    let proxy = Proxy::new(host.port, |request, repeats, answer| {
        if request.contains("/chunks/") && repeats == 0 {
            let body = answer.windows(4).position(|it| it == b"\r\n\r\n").unwrap() + 4;
            answer[body + 9] ^= 1;
        }
    });
    let (mut tab, url) = (Tab::blank(), format!("http://127.0.0.1:{}/", proxy.port));
    let preloaded = manifest(&project.path("www"))["preloaded"].as_u64().unwrap() as usize;
    tab.visit(&url);
    assert!(tab.finish().contains("visit 1"));
    tab.wait_for(HAS_PRELOADED);
    assert_eq!((proxy.take_count("/chunks/"), &*tab.text("trouble")), (2 * preloaded, ""));

    tab.evaluate(
        "caches.keys().then(([name]) => caches.open(name)).then(async (cache) => {
            for (const { url } of await cache.keys())
                if (url.includes('/chunks/')) await cache.put(url, new Response('rotten'));
        })",
    );
    tab.visit(&url);
    assert!(tab.finish().contains("found"));
    assert!(proxy.take_count("/chunks/") > preloaded);

    let first = manifest(&project.path("www"))["chunks"][0][0].as_str().unwrap().to_owned();
    project.write(&format!("www/chunks/{first}"), "rotten");
    let mut tab = Tab::blank();
    tab.visit(&host.url(""));
    tab.finish();
    assert_eq!(tab.text("explanation"), format!("the chunk {first} is damaged"));
}

#[test]
fn the_bytes_depend_on_the_game_alone() {
    let [one, other] = [COUNTER; 2].map(counter);
    let secret = File::open(other.path("copy/secret")).unwrap();
    secret.set_modified(UNIX_EPOCH).unwrap();
    secret.set_permissions(Permissions::from_mode(0o600)).unwrap();
    check(other.gex("precompile small").env("GEX_CACHE", other.path("cache")), true, &[]);
    for project in [&one, &other] {
        let mut eject = project.gex("eject small --out www");
        check(eject.env("GEX_CACHE", project.path("cache")).env("TOKEN", "hunter2"), true, &[]);
    }
    let site = files(&one.path("www"));
    assert!(site == files(&other.path("www")), "the sites differ");

    let chunks = gex_toolchain::walk(&one.path("www/chunks")).unwrap();
    let mut all = Command::new("xz").arg("-dc").args(chunks).output().unwrap().stdout;
    all.extend(site.into_values().flatten());
    let all = String::from_utf8_lossy(&all);
    assert!(all.contains("edition 1"));
    let checkout = repository().canonicalize().unwrap();
    for private in [one.path("").to_str().unwrap(), checkout.to_str().unwrap(), "hunter2"] {
        assert!(!all.contains(private), "the site has `{private}`");
    }
}

#[test]
fn only_a_folder_of_its_own_is_written_over() {
    let project = counter(COUNTER);
    project.write("www/index.html", "mine");
    project.fails("eject small --out www", &["did not make it"]);
    project.fails("eject small --out www/index.html", &["cannot write to www/index.html"]);
    project.fails("eject small --out copy/www", &["among the game's own files"]);
    assert_eq!(files(&project.path("www")), [("index.html".into(), b"mine".into())].into());

    project.passes("eject small --out site", &[]);
    let before = files(&project.path("site"));
    project.edit(SCENARIO, "exit: 0", "exit: 1");
    project.fails("eject small --out site", &["the scenario has failed"]);
    assert!(before == files(&project.path("site")), "a failure has changed the site");

    project.edit(SCENARIO, "exit: 1", "exit: 0 # again");
    project.write("site/CNAME", "example");
    project.passes("eject small --out site", &[]);
    let after = files(&project.path("site"));
    assert_eq!((after.len(), &*project.read("site/CNAME")), (before.len() + 1, "example"));
    assert!(before.keys().any(|path| !after.contains_key(path)), "nothing was replaced");
}

#[test]
fn long_doom_passes_its_scenario_goes_beyond_it_and_starts_on_the_first_chunks() {
    let project = Project::with_doom();
    project.passes("eject doom --out www", &[]);
    let host = StaticHost::new(&project.path("www"));
    check_scenario(&project, "doom", &host.url(""));

    // The scenario never opens the second episode, whose pictures are elsewhere in the WAD.
    let mut tab = Tab::blank();
    tab.visit(&host.url(""));
    tab.play_on(10);
    tab.tap("Escape Enter ArrowDown Enter Enter");
    tab.play_on(80);
    tab.hold("ArrowUp", 40);
    assert_eq!(tab.text("trouble"), "");
    tab.call("Page.navigate", json!({ "url": "about:blank" }));

    let manifest = manifest(&project.path("www"));
    let starting = manifest["starting"].as_u64().unwrap() as usize;
    for chunk in &manifest["chunks"].as_array().unwrap()[starting..] {
        fs::remove_file(project.path("www/chunks").join(chunk[0].as_str().unwrap())).unwrap();
    }
    for file in gex_toolchain::walk(&project.path("www")).unwrap() {
        if file.ends_with("licences.txt") || file.iter().any(|it| it == "webgl") {
            fs::remove_file(file).unwrap();
        }
    }
    let size: usize = files(&project.path("www")).values().map(Vec::len).sum();
    assert!(size < 15_000_000, "the start has grown to {size} bytes");
    let mut tab = Tab::blank();
    tab.visit(&host.url(""));
    tab.play_on(1);
}

#[test]
fn long_a_unity_game_passes_its_scenario_on_stored_methods_and_ejects_alike_twice() {
    let project = Project::with_copies(&["games/unity-3dball", "snapshots/unity-3dball.snap"]);
    project.passes("eject 3dball --out www", &["mono-class-library: "]);
    let host = StaticHost::new(&project.path("www"));
    let report = check_scenario(&project, "3dball", &host.url(""));
    let [compiled, all] = figures(&report, "Managed methods compiled at run time:")[..] else {
        panic!()
    };
    assert!(compiled * 100 < all, "{report}");

    project.passes("eject 3dball --out again", &[]);
    assert!(files(&project.path("www")) == files(&project.path("again")), "the sites differ");
}
