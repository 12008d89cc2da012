//! What the runtime tells the page. `page/messages.ts` has the same list.

use crate::Tree;
use serde::{Deserialize, Serialize};

/// Each comes with a body of bytes, which is empty unless it is mentioned.
#[derive(Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Notice {
    /// The body is something that the game has printed.
    Log,
    /// A warning or a crash report of gex's own.
    Report {
        text: String,
    },
    /// Something that the player has to see at once.
    Trouble {
        text: String,
    },
    Fetched {
        bytes: usize,
    },
    /// The body is its pixels, as RGBA.
    Frame {
        number: u64,
        width: u16,
        height: u16,
        holds_pointer: bool,
    },
    /// The body is the next samples, as little-endian 16-bit stereo.
    Sound {
        rate: u32,
    },
    /// These three are the calls of [`gex_stage::Records`].
    Write {
        name: String,
    },
    Append {
        name: String,
    },
    Remove {
        name: String,
    },
    /// A guest's file has been mapped as code, from this offset.
    Code {
        path: String,
        offset: u64,
        start: u64,
        end: u64,
    },
    /// The body is a file that the next [`Notice::Home`] names.
    Content {
        hash: String,
    },
    Home {
        tree: Tree,
    },
    /// The text can follow "the run ended because".
    Ended {
        text: String,
        failed: bool,
    },
    /// gex itself cannot go on.
    Broken {
        text: String,
    },
}
