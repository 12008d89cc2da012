//! The page, in headless Chromium.

#[path = "../harness/project.rs"]
mod project;

mod doom;
mod ejected;
mod files;
mod hosting;
mod memory;
mod proxy;
mod scripted;
mod server;
mod tab;
mod telling;
mod threads;
