//! The other side of the page: serving a game to a browser, and driving one through a scenario.

mod chromium;
mod play;
mod profile;
mod server;
mod site;

pub use chromium::Chromium;
pub use gex_web::Settings;
pub(crate) use site::{CODE_FOLDER, INDEX, Published};
pub use site::{Page, Site};
