//! The runtime inside the page.
//!
//! ```text
//! page ── desk         takes input, and hands over notices and frames; it has an event loop
//!         director     starts the game and waits for its end
//!         compiler     translates hot code
//!         extensions   checks the modules that providers make, once there is one
//!         graphics     draws with WebGL, once a guest wants OpenGL; it runs only the script
//!         guest N      one for each guest thread
//! ```
//!
//! Each of those is a Worker. They share this module's memory, and so the kernel. A guest's memory
//! is another object, which Rust reaches through [`accessors`].

mod accessors;
mod allocator;
mod chunks;
mod compiler;
mod desk;
mod director;
mod engine;
mod extension;
mod files;
mod home;
mod js;
mod memory;
mod outbox;
mod platform;
mod tally;
mod webgl;
mod workers;
