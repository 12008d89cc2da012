//! Passes a call on to the driver, with each argument made safe as its role says.

use std::borrow::Cow;

use super::Run;
use crate::backend::Argument;
use crate::call::{Call, INVALID_OPERATION, OUT_OF_MEMORY, Result, count, require};
use crate::guest::{LARGEST, LONGEST_TEXT, bytes_of, u32s};
use crate::role::VECTOR_ENUMS;
use crate::{Function, Length, Role, names};

/// A driver may know an enum that takes more values than the decoder thinks. None takes more than a
/// matrix of doubles.
const ROOM_FOR_ANY_ENUM: usize = 16 * 8;

impl<'a> Run<'a> {
    pub fn forward(&mut self, call: Call) -> Result<u64> {
        self.forward_with(call, None)
    }

    /// `replacement` stands for the call's last argument that is a pointer.
    pub fn forward_with(&mut self, call: Call, replacement: Option<Argument>) -> Result<u64> {
        let is_pointer = |(_, role): &(_, Role)| {
            !matches!(role, Role::Integer | Role::Float | Role::Double | Role::Name(_))
        };
        let parameters = call.signature.parameters;
        let place = replacement.as_ref().and_then(|_| parameters.iter().rposition(is_pointer));
        let mut replacement = replacement;
        let mut arguments = Vec::with_capacity(parameters.len());
        for (index, &(name, role)) in parameters.iter().enumerate() {
            arguments.push(match (role, replacement.take_if(|_| place == Some(index))) {
                (_, Some(replacement)) => replacement,
                (Role::Integer | Role::Float | Role::Double, _) => {
                    Argument::Value(call.words[index])
                }
                _ => self.argument(call, name, role, call.words[index])?,
            });
        }
        let result = self.target.driver.call(call.function(), &mut arguments);
        for ((argument, &(_, role)), &word) in arguments.into_iter().zip(parameters).zip(call.words)
        {
            if let Argument::Out(bytes) | Argument::Answer(bytes) = argument {
                self.give_back(call, role, word, bytes)?;
            }
        }
        Ok(result)
    }

    fn argument(&mut self, call: Call, name: &str, role: Role, word: u64) -> Result<Argument<'a>> {
        let guest = self.guest;
        let counted = |place: u8| count(call.words[usize::from(place)]);
        Ok(match role {
            Role::Integer | Role::Float | Role::Double => Argument::Value(word),
            Role::Name(kind) => Argument::Value(self.name_in(call, kind, word as u32)?.into()),
            Role::Sync => Argument::Value(self.shared.syncs.get(&word).copied().unwrap_or(0)),
            Role::Names(kind, place) => {
                let count = counted(place)?;
                require(count <= names::MOST, OUT_OF_MEMORY)?;
                // To bind no array is to unbind.
                let mut names = match word {
                    0 => vec![0; count as usize],
                    _ => guest.read_u32s(word, count)?,
                };
                for name in &mut names {
                    *name = self.name_in(call, kind, *name)?;
                }
                Argument::In(bytes_of(names).into())
            }
            Role::NewNames(kind, place) => {
                require(self.names(kind).has_room(kind, counted(place)?), OUT_OF_MEMORY)?;
                Argument::Out(vec![0; guest.read(word, 4 * counted(place)?)?.len()])
            }
            Role::In(length) if word == 0 && matches!(name, "offsets" | "sizes" | "strides") => {
                Argument::In(zeros(bytes_in(call, length)?)?.into())
            }
            Role::In(length @ Length::ByEnum(..)) => {
                let mut bytes = vec![0; ROOM_FOR_ANY_ENUM];
                let values = guest.read(word, bytes_in(call, length)?)?;
                bytes[..values.len()].copy_from_slice(&values);
                Argument::In(bytes.into())
            }
            Role::In(length) => Argument::In(guest.read(word, bytes_in(call, length)?)?),
            Role::Out(length) if word == 0 => Argument::Out(zeros(bytes_in(call, length)?)?),
            // What the driver leaves alone must stay as it is.
            Role::Out(length) => Argument::Out(guest.read(word, bytes_in(call, length)?)?.into()),
            Role::Answer(_) => Argument::Answer(Vec::new()),
            Role::Text if word == 0 && name == "label" => Argument::Null,
            Role::Text => {
                let length = call.get("length").map_or(-1, |length| length as i32);
                Argument::In(guest.read_text(word, length)?.into())
            }
            Role::Texts(place) => Argument::Texts(self.texts(call, word, counted(place)?)?),
            Role::TextLengths => Argument::Null,
            Role::OutText(place) => Argument::Out(zeros(counted(place)?)?),
            Role::Unpack => self.unpack(call, word)?,
            Role::Pack => self.pack(call, word)?,
            Role::Texel => self.texel(call, word)?,
            Role::Special => return Err(INVALID_OPERATION),
        })
    }

    fn texts(&self, call: Call, address: u64, count: u64) -> Result<Vec<Vec<u8>>> {
        let lengths = match call.get("length") {
            None | Some(0) => Vec::new(),
            Some(lengths) => self.guest.read_u32s(lengths, count)?,
        };
        let mut total = 0;
        let read = |(index, address)| {
            let length = lengths.get(index).map_or(-1, |length: &u32| length.cast_signed());
            let text = self.guest.read_text(address, length)?;
            total += text.len() as u64;
            require(total <= LONGEST_TEXT, OUT_OF_MEMORY).map(|()| text)
        };
        self.guest.read_u64s(address, count)?.into_iter().enumerate().map(read).collect()
    }

    fn give_back(&mut self, call: Call, role: Role, address: u64, mut bytes: Vec<u8>) -> Result {
        match role {
            Role::NewNames(kind, _) => {
                let names = self.names(kind);
                let adopt = |driver| if driver == 0 { 0 } else { names.adopt(kind, driver) };
                bytes = bytes_of(u32s(&bytes).map(adopt));
            }
            // Programs often claim more room than they have. The log of messages is several strings.
            Role::OutText(_) => {
                let end = match call.function() {
                    Function::GetDebugMessageLog => {
                        bytes.iter().rposition(|&it| it != 0).map(|it| it + 1)
                    }
                    _ => bytes.iter().position(|&it| it == 0),
                };
                bytes.truncate(end.unwrap_or(0) + 1);
            }
            Role::Answer(_) => bytes = self.in_guest_names(call, bytes),
            _ => {}
        }
        let is_unwanted = address == 0 && matches!(role, Role::Out(_) | Role::OutText(_));
        if is_unwanted { Ok(()) } else { self.guest.write(address, &bytes) }
    }

    /// Forwards a call whose last pointer leads to `length` bytes.
    pub fn forward_reading(&mut self, call: Call, length: u64) -> Result<u64> {
        let bytes: Cow<[u8]> = self.guest.read(call.last(), length)?;
        self.forward_with(call, Some(Argument::In(bytes)))
    }
}

fn bytes_in(call: Call, length: Length) -> Result<u64> {
    Ok(match length {
        Length::Fixed(size) => size.into(),
        Length::Times(place, size) => {
            count(call.words[usize::from(place)])?.saturating_mul(size.into())
        }
        Length::ByEnum(place, size) => {
            let name = call.words[usize::from(place)] as u32;
            let vector = VECTOR_ENUMS.iter().find(|(_, names)| names.contains(&name));
            vector.map_or(1, |&(count, _)| u64::from(count)) * u64::from(size)
        }
    })
}

fn zeros(length: u64) -> Result<Vec<u8>> {
    require(length <= LARGEST, OUT_OF_MEMORY).map(|()| vec![0; length as usize])
}
