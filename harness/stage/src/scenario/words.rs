//! The values that a scenario writes as a few words.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::num::{NonZeroU16, NonZeroU32};
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use gex_display::{Input, Key};
use regex_lite::Regex;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserialize, Deserializer, Visitor};

/// Text, which YAML may also spell as a number or a truth value.
#[derive(Clone)]
pub struct Text(pub String);

impl FromStr for Text {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(Self(text.into()))
    }
}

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
        let advice = "a `\\` before a character makes it stand for itself";
        Regex::new(text)
            .map(Self)
            .map_err(|error| anyhow!("bad regular expression: {error}; {advice}"))
    }
}

/// A span of the guest's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seconds(pub Duration);

impl FromStr for Seconds {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        const LONGEST: f64 = 1e6;
        let lowered = text.trim().to_lowercase();
        let mut units = [("ms", 1e-3), ("s", 1.0)].into_iter();
        let seconds = units.find_map(|(unit, scale)| {
            Some(lowered.strip_suffix(unit)?.trim().parse::<f64>().ok()? * scale)
        });
        let seconds = seconds.filter(|seconds| (0.0..=LONGEST).contains(seconds));
        let seconds = seconds
            .with_context(|| format!("`{text}` is not a time such as `2.5 s` or `100 ms`"))?;
        Ok(Self(Duration::from_micros((seconds * 1e6).round() as u64)))
    }
}

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} s", self.0.as_micros() as f64 / 1e6)
    }
}

/// A point in a run. Frames and messages count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Moment {
    pub anchor: Anchor,
    pub offset: Option<Offset>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Anchor {
    Start,
    /// When the peer has recorded this many messages.
    Message(u64),
    Milestone(String),
    Exit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offset {
    Frames(u64),
    Time(Seconds),
}

impl FromStr for Moment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (verb, rest) = split(text);
        let (anchor, offset) = match (&*verb, &rest.split_whitespace().collect::<Vec<_>>()[..]) {
            ("frame", [number]) => (Anchor::Start, Some(Offset::Frames(count(number)?))),
            ("message", [number]) => (Anchor::Message(count(number)?), None),
            ("milestone", [name]) => (Anchor::Milestone((*name).into()), None),
            ("milestone", [name, "+", offset @ ..]) => {
                let offset = match offset {
                    [number, unit] if unit.to_lowercase().starts_with("frame") => {
                        Offset::Frames(count(number)?)
                    }
                    _ => Offset::Time(offset.join(" ").parse()?),
                };
                (Anchor::Milestone((*name).into()), Some(offset))
            }
            ("exit", []) => (Anchor::Exit, None),
            _ if !verb.starts_with(char::is_alphabetic) => {
                (Anchor::Start, Some(Offset::Time(text.parse()?)))
            }
            _ => bail!(
                "`{text}` is not `frame N`, `N s`, `message N`, `exit` or `milestone NAME`, which \
                 `+ N frames` or `+ N s` may follow"
            ),
        };
        Ok(Self { anchor, offset })
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.anchor, self.offset) {
            (Anchor::Message(number), _) => write!(f, "message {number}"),
            (Anchor::Exit, _) => write!(f, "exit"),
            (Anchor::Start, None) => write!(f, "0 s"),
            (Anchor::Start, Some(Offset::Frames(number))) => write!(f, "frame {number}"),
            (Anchor::Start, Some(Offset::Time(time))) => write!(f, "{time}"),
            (Anchor::Milestone(name), None) => write!(f, "milestone {name}"),
            (Anchor::Milestone(name), Some(Offset::Frames(count))) => {
                write!(f, "milestone {name} + {count} frames")
            }
            (Anchor::Milestone(name), Some(Offset::Time(time))) => {
                write!(f, "milestone {name} + {time}")
            }
        }
    }
}

/// Something that the player does.
#[derive(Clone)]
pub struct Action {
    /// As it was written.
    pub text: String,
    pub now: Vec<Input>,
    /// The release that ends a tap or a click.
    pub later: Option<Input>,
}

impl FromStr for Action {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |word: &str| {
            word.parse::<i16>().map_err(|_| anyhow!("`{word}` is not a whole number of pixels"))
        };
        let notches =
            |word: &str| word.parse().map_err(|_| anyhow!("`{word}` is not from -128 to 127"));
        let length = |word: &str| {
            word.parse()
                .map(NonZeroU16::get)
                .map_err(|_| anyhow!("`{word}` is not from 1 to 65535"))
        };
        let (verb, rest) = split(text);
        let (now, later) = match (&*verb, &rest.split_whitespace().collect::<Vec<_>>()[..]) {
            ("press", [key]) => (vec![Input::KeyDown(key.parse()?)], None),
            ("release", [key]) => (vec![Input::KeyUp(key.parse()?)], None),
            ("press", ["button", it]) => (vec![Input::ButtonDown(it.parse()?)], None),
            ("release", ["button", it]) => (vec![Input::ButtonUp(it.parse()?)], None),
            ("tap", [key]) => {
                (vec![Input::KeyDown(key.parse()?)], Some(Input::KeyUp(key.parse()?)))
            }
            ("type", [_, ..]) => {
                (rest.chars().map(keystrokes).collect::<Result<Vec<_>>>()?.concat(), None)
            }
            ("click", [it]) => {
                (vec![Input::ButtonDown(it.parse()?)], Some(Input::ButtonUp(it.parse()?)))
            }
            ("move", [x, y]) => (vec![Input::MoveTo { x: number(x)?, y: number(y)? }], None),
            ("move", ["by", x, y]) => (vec![Input::MoveBy { x: number(x)?, y: number(y)? }], None),
            ("wheel", [down]) => (vec![Input::Wheel { right: 0, down: notches(down)? }], None),
            ("wheel", [right, down]) => {
                (vec![Input::Wheel { right: notches(right)?, down: notches(down)? }], None)
            }
            ("resize", [width, height]) => {
                (vec![Input::Resize { width: length(width)?, height: length(height)? }], None)
            }
            ("close", []) => (vec![Input::Close], None),
            _ => bail!(
                "`{}` is not `tap KEY`, `press KEY`, `release KEY`, `type TEXT`, `click BUTTON`, \
                 `press button BUTTON`, `release button BUTTON`, `move X Y`, `move by X Y`, \
                 `wheel NOTCHES`, `resize WIDTH HEIGHT` or `close`",
                text.trim()
            ),
        };
        Ok(Self { text: text.trim().into(), now, later })
    }
}

impl From<Input> for Action {
    fn from(input: Input) -> Self {
        let text = match input {
            Input::KeyDown(key) => format!("press {key}"),
            Input::KeyUp(key) => format!("release {key}"),
            Input::ButtonDown(button) => format!("press button {}", button.name()),
            Input::ButtonUp(button) => format!("release button {}", button.name()),
            Input::MoveTo { x, y } => format!("move {x} {y}"),
            Input::MoveBy { x, y } => format!("move by {x} {y}"),
            Input::Wheel { right: 0, down } => format!("wheel {down}"),
            Input::Wheel { right, down } => format!("wheel {right} {down}"),
            Input::Resize { width, height } => format!("resize {width} {height}"),
            Input::Close => "close".into(),
        };
        Self { text, now: vec![input], later: None }
    }
}

/// Types a character on a US keyboard.
fn keystrokes(character: char) -> Result<Vec<Input>> {
    const SHIFTED: &str = "~!@#$%^&*()_+{}|:\"<>?";
    const PLAIN: &str = "`1234567890-=[]\\;',./";
    let unshifted = SHIFTED.find(character).map(|index| &PLAIN[index..=index]);
    let own = if character == ' ' { "space".into() } else { character.to_string() };
    let key: Key = unshifted.unwrap_or(&own).parse()?;
    let mut inputs = vec![Input::KeyDown(key), Input::KeyUp(key)];
    if unshifted.is_some() || character.is_ascii_uppercase() {
        let shift = "Shift".parse()?;
        inputs = [vec![Input::KeyDown(shift)], inputs, vec![Input::KeyUp(shift)]].concat();
    }
    Ok(inputs)
}

/// The first word in lower case, and what follows it.
fn split(text: &str) -> (String, &str) {
    let (first, rest) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
    (first.to_lowercase(), rest)
}

fn count(word: &str) -> Result<u64> {
    let count: NonZeroU32 =
        word.parse().map_err(|_| anyhow!("`{word}` is not a number from 1 up"))?;
    Ok(count.get().into())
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

macro_rules! parsed_from_text {
    ($($value:ident: $schema:tt,)*) => {$(
        impl<'de> Deserialize<'de> for $value {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_str(Parser(PhantomData))
            }
        }

        impl JsonSchema for $value {
            fn schema_name() -> Cow<'static, str> {
                stringify!($value).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    )*};
}

parsed_from_text! {
    Text: { "type": ["string", "number", "boolean"] },
    Name: { "type": "string" },
    Pattern: { "type": "string" },
    Seconds: { "type": "string", "examples": ["2.5 s", "100 ms"] },
    Moment: {
        "type": "string",
        "examples": ["frame 30", "2.5 s", "message 1", "milestone menu + 10 frames", "exit"]
    },
    Action: {
        "type": "string",
        "examples": ["tap Enter", "press Up", "release Up", "type hi", "click left", "move 8 8"]
    },
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moment_reads_back_as_it_was_written() {
        for text in [
            "frame 3",
            "2.5 s",
            "message 2",
            "exit",
            "milestone a",
            "milestone a + 2 frames",
            "milestone a + 0.1 s",
        ] {
            assert_eq!(text.parse::<Moment>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn any_input_reads_back_from_its_line() {
        let keys = (0..=255).filter_map(Key::from_code);
        let buttons = ["left", "middle", "right"].map(|name| name.parse().unwrap());
        let inputs = (keys.flat_map(|key| [Input::KeyDown(key), Input::KeyUp(key)]))
            .chain(buttons.into_iter().flat_map(|it| [Input::ButtonDown(it), Input::ButtonUp(it)]))
            .chain([Input::MoveTo { x: 3, y: -4 }, Input::MoveBy { x: -3, y: 4 }, Input::Close])
            .chain([0, -1].map(|right| Input::Wheel { right, down: 2 }))
            .chain([Input::Resize { width: 640, height: 400 }]);
        for input in inputs {
            let text = Action::from(input).text;
            assert_eq!(text.parse::<Action>().unwrap().now, [input], "{text}");
        }
    }

    #[test]
    fn typing_holds_shift_where_a_keyboard_needs_it() {
        let inputs = |actions: &str| -> Vec<_> {
            actions.split(',').flat_map(|action| action.parse::<Action>().unwrap().now).collect()
        };
        let by_hand = "press a,release a,press space,release space,press Shift,press /,release /,release Shift";
        assert_eq!(inputs("type a ?"), inputs(by_hand));
        assert!("type é".parse::<Action>().is_err());
    }
}
