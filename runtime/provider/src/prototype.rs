//! How to show a call to one of a provider's adapters.

use crate::Frame;

/// A letter for the result and one for each parameter: `v`oid, `i`nt, `l`ong, `p`ointer, C `s`tring,
/// `f`loat or `d`ouble.
#[derive(Clone, Debug)]
pub struct Prototype(String);

impl Prototype {
    pub fn new(letters: &str) -> Prototype {
        Prototype(letters.into())
    }

    /// The arguments that are in registers, and `...` for any other.
    pub fn arguments(&self, frame: &Frame, read_string: impl Fn(u64) -> String) -> String {
        let (mut integers, mut floats) = (frame.integers.iter(), frame.floats.iter());
        let shown = self.0.chars().skip(1).map(|letter| {
            let word = if matches!(letter, 'f' | 'd') { floats.next() } else { integers.next() };
            word.map_or("...".into(), |&word| show(letter, word, &read_string))
        });
        shown.collect::<Vec<_>>().join(", ")
    }

    /// What follows the arguments. A function that is given a name and gives null has failed to
    /// look it up.
    pub fn result(&self, frame: &Frame, read_string: impl Fn(u64) -> String) -> String {
        let mut letters = self.0.chars();
        match (letters.next().unwrap_or('v'), frame.integer_results[0]) {
            ('v', _) => String::new(),
            ('p', 0) if letters.any(|letter| letter == 's') => " = NULL (not found)".into(),
            (letter @ ('f' | 'd'), _) => {
                format!(" = {}", show(letter, frame.float_results[0], read_string))
            }
            (letter, word) => format!(" = {}", show(letter, word, read_string)),
        }
    }
}

fn show(letter: char, word: u64, read_string: impl Fn(u64) -> String) -> String {
    match letter {
        'f' => f32::from_bits(word as u32).to_string(),
        'd' => f64::from_bits(word).to_string(),
        'i' => (word as i32).to_string(),
        'l' => (word as i64).to_string(),
        _ if word == 0 => "NULL".into(),
        's' => format!("{:?}", read_string(word)),
        _ => format!("{word:#x}"),
    }
}
