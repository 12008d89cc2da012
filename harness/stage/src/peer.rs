//! The scripted TCP peer, as a state machine: the game's bytes in, replies and messages out.

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

/// The most steps that a script may come to, with its repeats written out.
const MOST_STEPS: u64 = 1_000_000;
const LONGEST_MESSAGE: usize = 16 << 20;

/// A TCP server that the game connects to.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Script {
    /// Where it listens in the guest's loopback.
    #[serde(default = "Script::default_port")]
    pub port: u16,
    script: Vec<Step>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Step {
    Send(String),
    Expect(String),
    ExpectOneOf(Vec<String>),
    /// Reads a message and forgets it.
    Skip(Framing),
    /// Reads a message and keeps it for checkpoints and comparisons.
    Record(Framing),
    Repeat {
        times: u64,
        steps: Vec<Step>,
    },
}

/// How the end of a message is found.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Framing {
    Line,
    /// One JSON object or array.
    Json,
    /// A 32-bit little-endian length comes first.
    LengthPrefixed,
}

impl Script {
    fn default_port() -> u16 {
        5005
    }

    pub fn check(&self) -> Result<(), String> {
        let is_short = count(&self.script) <= MOST_STEPS;
        is_short.then_some(()).ok_or(format!("the script comes to more than {MOST_STEPS} steps"))
    }
}

fn count(steps: &[Step]) -> u64 {
    let each = steps.iter().map(|step| match step {
        Step::Repeat { times, steps } => times.saturating_mul(count(steps).max(1)),
        _ => 1,
    });
    each.fold(0, u64::saturating_add)
}

pub enum Output {
    Send(Vec<u8>),
    Message(Vec<u8>),
}

pub struct Peer {
    /// The next step is the last. A repeat is unrolled one round at a time.
    steps: Vec<Step>,
    unread: Vec<u8>,
}

impl Peer {
    pub fn new(script: &Script) -> Self {
        Self { steps: script.script.iter().rev().cloned().collect(), unread: Vec::new() }
    }

    pub fn is_finished(&self) -> bool {
        self.steps.is_empty()
    }

    /// Takes more of what the game has sent, and goes as far as it can. Start with no bytes.
    pub fn advance(&mut self, bytes: &[u8]) -> Result<Vec<Output>> {
        if !self.is_finished() {
            self.unread.extend(bytes);
        }
        ensure!(self.unread.len() <= LONGEST_MESSAGE, "the game sent a message of over 16 MiB");
        let mut outputs = Vec::new();
        while let Some(step) = self.steps.pop() {
            let consumed = match &step {
                Step::Send(text) => {
                    outputs.push(Output::Send(text.clone().into()));
                    Some(0)
                }
                Step::Expect(text) => match_one_of(&self.unread, std::slice::from_ref(text))?,
                Step::ExpectOneOf(texts) => match_one_of(&self.unread, texts)?,
                Step::Skip(framing) => framing.split(&self.unread)?.map(|(_, length)| length),
                Step::Record(framing) => framing.split(&self.unread)?.map(|(message, length)| {
                    outputs.push(Output::Message(message.to_vec()));
                    length
                }),
                Step::Repeat { times: 0, .. } => Some(0),
                Step::Repeat { times, steps } => {
                    if *times > 1 {
                        self.steps.push(Step::Repeat { times: times - 1, steps: steps.clone() });
                    }
                    self.steps.extend(steps.iter().rev().cloned());
                    Some(0)
                }
            };
            let Some(consumed) = consumed else {
                self.steps.push(step);
                break;
            };
            self.unread.drain(..consumed);
        }
        Ok(outputs)
    }
}

/// The length of the text that `unread` starts with, or nothing if more must come first.
fn match_one_of(unread: &[u8], texts: &[String]) -> Result<Option<usize>> {
    let found = texts.iter().find(|text| unread.starts_with(text.as_bytes()));
    if found.is_none() && !texts.iter().any(|text| text.as_bytes().starts_with(unread)) {
        let sent = unread[..unread.len().min(80)].escape_ascii();
        bail!("the peer expected `{}`, but the game sent `{sent}`", texts.join("` or `"));
    }
    Ok(found.map(String::len))
}

impl Framing {
    /// The first message and the bytes that it takes up, if it is all there.
    fn split(self, unread: &[u8]) -> Result<Option<(&[u8], usize)>> {
        Ok(match self {
            Self::Line => {
                unread.iter().position(|byte| *byte == b'\n').map(|end| (&unread[..end], end + 1))
            }
            Self::LengthPrefixed => unread.split_first_chunk().and_then(|(length, rest)| {
                let message = rest.get(..u32::from_le_bytes(*length) as usize)?;
                Some((message, 4 + message.len()))
            }),
            Self::Json => {
                let mut values =
                    serde_json::Deserializer::from_slice(unread).into_iter::<IgnoredAny>();
                let value =
                    values.next().filter(|value| !value.as_ref().is_err_and(|it| it.is_eof()));
                let value = value.transpose().context("the peer expected JSON")?;
                value.map(|_| (&unread[..values.byte_offset()], values.byte_offset()))
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCRIPT: &str = "
        script:
        - skip: json
        - repeat:
            times: 2
            steps: [send: go, record: length_prefixed, expect_one_of: [yes, no]]
        - record: line
        - send: bye";

    fn script(text: &str) -> Script {
        let document = serde_yaml::Deserializer::from_str(text);
        serde_yaml::with::singleton_map_recursive::deserialize(document).unwrap()
    }

    #[test]
    fn the_conversation_does_not_depend_on_how_bytes_arrive() {
        let from_game = b"{\"a\": [1, \"}\"]}\x02\0\0\0s1yes\x03\0\0\0s22nolast\n";
        for size in 1..=from_game.len() {
            let mut peer = Peer::new(&script(SCRIPT));
            let outputs = from_game.chunks(size).flat_map(|chunk| peer.advance(chunk).unwrap());
            let shown = outputs.map(|output| match output {
                Output::Send(bytes) => format!("> {}", bytes.escape_ascii()),
                Output::Message(bytes) => format!("< {}", bytes.escape_ascii()),
            });
            assert_eq!(
                shown.collect::<Vec<_>>(),
                ["> go", "< s1", "> go", "< s22", "< last", "> bye"]
            );
            assert!(peer.is_finished());
        }
    }

    #[test]
    fn a_wrong_reply_is_quoted() {
        let error = Peer::new(&script(SCRIPT)).advance(b"{}\0\0\0\0maybe").err().unwrap();
        assert_eq!(error.to_string(), "the peer expected `yes` or `no`, but the game sent `maybe`");
    }

    #[test]
    fn an_endless_script_is_refused() {
        let nested = "script: [repeat: {times: 9999, steps: [repeat: {times: 9999, steps: []}]}]";
        assert!(script(nested).check().is_err());
        assert!(script(SCRIPT).check().is_ok());
    }
}
