//! Keeps insta from asking cargo where this crate was built, which an installed gex cannot know.

fn main() {
    println!("cargo::rustc-env=INSTA_WORKSPACE_ROOT=.");
    println!("cargo::rerun-if-changed=build.rs");
}
