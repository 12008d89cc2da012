//! The server, tested through its wire protocol.

mod client;
mod drawing;
mod hostile;
mod monitor;
mod windows;
