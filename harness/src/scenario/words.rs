//! The values that a scenario writes as a few words.

use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU64;
use std::str::FromStr;

use anyhow::{Error, Result, anyhow, bail, ensure};
use gex_display::Input;
use regex_lite::Regex;
use serde::de::{self, Deserialize, Deserializer, Visitor};

/// The name of a pin, a milestone or a checkpoint. It can be part of a file's name.
#[derive(Clone)]
pub struct Name(pub String);

impl FromStr for Name {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_plain = text.chars().all(|it| it.is_alphanumeric() || "-_.".contains(it));
        let is_valid = is_plain && (1..=100).contains(&text.len()) && !text.starts_with('.');
        ensure!(
            is_valid,
            "`{text}` is not a name: use up to 100 letters, digits, `-`, `_` and `.`"
        );
        Ok(Self(text.into()))
    }
}

#[derive(Clone)]
pub struct Pattern(pub Regex);

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Regex::new(text).map(Self).map_err(|error| anyhow!("bad regular expression: {error}"))
    }
}

/// A point in a run. Frames and messages count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Moment {
    Frame(u64),
    /// When the peer has recorded this many messages.
    Message(u64),
    Milestone(String),
}

impl FromStr for Moment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let count = |word: &str| {
            word.parse()
                .map(NonZeroU64::get)
                .map_err(|_| anyhow!("`{word}` is not a number from 1 up"))
        };
        let (verb, rest) = split(text);
        Ok(match (&*verb, &rest[..]) {
            ("frame", [number]) => Self::Frame(count(number)?),
            ("message", [number]) => Self::Message(count(number)?),
            ("milestone", [name]) => Self::Milestone((*name).into()),
            _ => bail!("`{text}` is not `frame N`, `message N` or `milestone NAME`"),
        })
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Frame(number) => write!(f, "frame {number}"),
            Self::Message(number) => write!(f, "message {number}"),
            Self::Milestone(name) => write!(f, "milestone {name}"),
        }
    }
}

/// Something that the player does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Action {
    pub now: Input,
    pub next_frame: Option<Input>,
}

impl FromStr for Action {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let once = |now| Self { now, next_frame: None };
        let briefly = |now, then| Self { now, next_frame: Some(then) };
        let (verb, rest) = split(text);
        Ok(match (&*verb, &rest[..]) {
            ("press", [key]) => once(Input::KeyDown(key.parse()?)),
            ("release", [key]) => once(Input::KeyUp(key.parse()?)),
            ("tap", [key]) => briefly(Input::KeyDown(key.parse()?), Input::KeyUp(key.parse()?)),
            ("click", [it]) => {
                briefly(Input::ButtonDown(it.parse()?), Input::ButtonUp(it.parse()?))
            }
            ("move", [x, y]) => once(Input::MoveTo { x: x.parse()?, y: y.parse()? }),
            ("close", []) => once(Input::Close),
            _ => bail!(
                "`{text}` is not `tap KEY`, `press KEY`, `release KEY`, `click BUTTON`, `move X Y` \
                 or `close`"
            ),
        })
    }
}

/// The first word in lower case, and the others.
fn split(text: &str) -> (String, Vec<&str>) {
    let mut words = text.split_whitespace();
    (words.next().unwrap_or_default().to_lowercase(), words.collect())
}

/// Parses inside the deserializer's own call, which is what gives an error its line.
struct Parser<T>(PhantomData<T>);

impl<T: FromStr<Err = Error>> Visitor<'_> for Parser<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }
}

macro_rules! deserialize_by_parsing {
    ($($value:ty),*) => {$(
        impl<'de> Deserialize<'de> for $value {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_str(Parser(PhantomData))
            }
        }
    )*};
}

deserialize_by_parsing!(Name, Pattern, Moment, Action);
