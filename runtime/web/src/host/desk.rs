//! The one Worker that is not blocked in wasm, and so can take the page's messages.

use super::director::{self, SESSION};
use super::{js, outbox, workers};
use crate::Notice;
use gex_display::{Input, UnknownName};
use serde::Deserialize;

/// `page/messages.ts` has the same list.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Command {
    Boot(director::Boot),
    Flush,
    Save,
    Key { name: String, down: bool },
    Button { name: String, down: bool },
    MoveTo { x: i16, y: i16 },
    MoveBy { x: i16, y: i16 },
    Wheel { right: i8, down: i8 },
}

/// Obeys the command in the inbox.
#[expect(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn command() {
    if let Some(Err(error)) = js::inbox().map(obey) {
        outbox::send(Notice::Report { text: error.to_string() });
    }
}

fn obey(command: Command) -> Result<(), UnknownName> {
    match command {
        Command::Boot(boot) => {
            std::panic::set_hook(Box::new(|panic| {
                outbox::post(&Notice::Broken { text: panic.to_string() }, &[]);
            }));
            workers::spawn("director", None, move || director::direct(boot));
        }
        Command::Flush => {
            SESSION.get().iter().for_each(|session| session.kernel.sound_card().catch_up());
            outbox::flush();
        }
        Command::Save => SESSION.get().iter().for_each(|session| session.save()),
        Command::Key { name, down: true } => give(Input::KeyDown(name.parse()?)),
        Command::Key { name, down: false } => give(Input::KeyUp(name.parse()?)),
        Command::Button { name, down: true } => give(Input::ButtonDown(name.parse()?)),
        Command::Button { name, down: false } => give(Input::ButtonUp(name.parse()?)),
        Command::MoveTo { x, y } => give(Input::MoveTo { x, y }),
        Command::MoveBy { x, y } => give(Input::MoveBy { x, y }),
        Command::Wheel { right, down } => give(Input::Wheel { right, down }),
    }
    Ok(())
}

/// A scripted run has no session, so nothing that the player does can disturb it.
fn give(input: Input) {
    if let Some(session) = SESSION.get() {
        session.screen.inject(&session.kernel, [input]);
    }
}
