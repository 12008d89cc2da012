//! The reports, read back by real parsers: markup in a game's output has to stay text.

use std::fs;
use std::path::Path;

use duct::cmd;
use gex_harness::{Outcome, Picture, Reached, Verdict, report};
use gex_toolchain::tools::{CHROMIUM, Tools};
use pulldown_cmark::{Event, Options, Parser, Tag};
use tempfile::TempDir;

const MARKUP: &str = "</pre><img src=x onerror=\"alert(1)\"><b>]]> &amp; | ``` [a](b) *c* '";

/// A run that has `MARKUP` wherever a game could put it.
fn run(runs: &Path, name: &str, verdict: Verdict) -> Outcome {
    let folder = runs.join(name);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("log.txt"), format!("{MARKUP}\x1b")).unwrap();
    let png = png::Encoder::new(fs::File::create(folder.join("a.png")).unwrap(), 2, 1);
    png.write_header().unwrap().write_image_data(&[0, 255]).unwrap();
    let (text, file) = (|| MARKUP.to_owned(), || "a.png".to_owned());
    let outcome = Outcome {
        name: name.into(),
        verdict,
        message: format!("{MARKUP}\n```\n<h1>"),
        diff: Some(format!("-{MARKUP}\n+new\n")),
        milestones: vec![Reached { name: text(), line: text(), seconds: 1.0 }],
        pictures: vec![Picture {
            name: text(),
            actual: file(),
            expected: Some(file()),
            difference: Some(file()),
        }],
        film: vec![(1, file()), (2, "../../outside.png".into())],
        folder,
        ..Outcome::default()
    };
    outcome.save().unwrap();
    outcome
}

/// The merged report of two shards, in `report/`.
fn merged_report() -> TempDir {
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("outside.png"), "private").unwrap();
    let shards = ["one", "two"].map(|shard| scratch.path().join(shard));
    run(&shards[0], "broken", Verdict::Failed);
    run(&shards[1], "broken", Verdict::Passed);
    run(&shards[1], "absent", Verdict::Skipped);
    report::write(&report::gather(&shards).unwrap(), &scratch.path().join("report")).unwrap();
    scratch
}

fn read(scratch: &TempDir, file: &str) -> String {
    fs::read_to_string(scratch.path().join("report").join(file)).unwrap()
}

#[test]
fn a_run_with_no_verdict_is_reported_as_failed() {
    let scratch = tempfile::tempdir().unwrap();
    fs::create_dir(scratch.path().join("killed")).unwrap();
    let outcomes = report::gather(&[scratch.path().into()]).unwrap();
    assert_eq!((outcomes[0].name.as_str(), outcomes[0].verdict), ("killed", Verdict::Failed));
}

#[test]
fn markup_stays_text_in_the_markdown() {
    let markdown = read(&merged_report(), "summary.md");
    assert!(markdown.starts_with("## Scenarios: 1 failed, 1 skipped\n"), "{markdown}");
    let mut text = String::new();
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Text(part) => text += &part,
            Event::Start(Tag::Heading { .. } | Tag::CodeBlock(_)) | Event::End(_) => {}
            Event::Start(Tag::Table(_) | Tag::TableHead | Tag::TableRow | Tag::TableCell) => {}
            markup => panic!("{markup:?} in\n{markdown}"),
        }
    }
    // In both rows of the table, and in the failure's message and diff.
    assert_eq!(text.matches(MARKUP).count(), 4, "{markdown}");
}

#[test]
fn markup_stays_text_in_the_xml() {
    let xml = read(&merged_report(), "junit.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let element = |name| document.descendants().find(|node| node.has_tag_name(name)).unwrap();
    let counts = ["tests", "failures", "skipped"].map(|name| element("testsuite").attribute(name));
    assert_eq!(counts, [Some("2"), Some("1"), Some("1")]);
    assert_eq!(element("failure").attribute("message"), Some(MARKUP));
    assert_eq!(element("system-out").text().unwrap(), format!("{MARKUP}\u{fffd}"));
}

#[test]
fn the_page_escapes_markup_and_copies_only_the_runs_own_pictures() {
    let scratch = merged_report();
    assert!(!read(&scratch, "index.html").contains("<b>"));
    assert_eq!(fs::read_dir(scratch.path().join("report/gex-pictures")).unwrap().count(), 8);
}

#[test]
fn the_page_shows_pictures_and_text_in_chromium() {
    let scratch = merged_report();
    let probe = format!(
        r#"<iframe src=report/index.html onload="inspect(contentDocument)"></iframe><script>
        function inspect(page) {{
            const shown = [...page.images].filter(image => image.naturalWidth == 2).length;
            const log = page.querySelector('.log').textContent == {MARKUP:?} + '\ufffd';
            const injected = page.querySelectorAll('b, [onerror]').length;
            document.title = `${{shown}} of ${{page.images.length}}, ${{log}}, ${{injected}}`;
        }}</script>"#
    );
    fs::write(scratch.path().join("probe.html"), probe).unwrap();

    let flags = "--headless --disable-gpu --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync --allow-file-access-from-files \
        --user-data-dir=profile --dump-dom";
    let is_root = cmd!("id", "-u").read().unwrap() == "0";
    let url = format!("file://{}/probe.html", scratch.path().display());
    let arguments =
        flags.split_whitespace().chain(is_root.then_some("--no-sandbox")).chain([&*url]);
    let tools = Tools::require([CHROMIUM]).unwrap();
    let chromium = cmd(tools.path(CHROMIUM).unwrap(), arguments).dir(scratch.path());
    let dom = chromium.stderr_null().read().unwrap();
    assert!(dom.contains("<title>8 of 8, true, 0</title>"), "{dom}");
}
