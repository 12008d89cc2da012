//! An x86-64-v2 processor that runs on WebAssembly. It does no I/O and knows no wasm engine.
//!
//! ```text
//! bytes --iced-x86--> lift --> ir --+--> interpret     cold code
//!                       |           +--> emit          hot code, as a wasm module
//!                       +--> special                   instructions written in Rust
//! ```
//!
//! A host describes executable memory to a [`CodeMap`], compiles what its [`Image`]s translate,
//! and calls [`run`] on each thread with an [`Environment`] that answers [`Event`]s.

mod cpu;
mod emit;
mod event;
mod float_mode;
mod interpret;
mod ir;
mod lift;
mod memory;
mod run;
mod soft;
mod special;

pub use cpu::{Cpu, Gpr};
pub use emit::{Code, Outline, Translation, Unit, abi, named_for_page};
pub use event::{Event, Exception};
pub use memory::{BadAccess, Memory, Width};
pub use run::{
    CodeKind, CodeMap, Compiler, Core, Dispatcher, Environment, Function, Image, ImagePool,
    Interpreted, ModuleId, run, serve,
};
