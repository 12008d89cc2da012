//! Says where two versions of a file part, in the terms of its format.

use std::io::Read;

use wasmparser::{Parser, Payload};

/// By id, as in the specification's binary format.
const WASM_SECTIONS: [&str; 14] = [
    "custom",
    "type",
    "import",
    "function",
    "table",
    "memory",
    "global",
    "export",
    "start",
    "element",
    "code",
    "data",
    "data count",
    "tag",
];

/// The named pieces of a file.
type Parts = Vec<(String, Vec<u8>)>;

/// Such as `in member a.o, in the data section, at byte 7`.
pub fn first_difference(one: &[u8], other: &[u8]) -> String {
    let pairs = parts(one).zip(parts(other)).into_iter().flat_map(|(a, b)| a.into_iter().zip(b));
    for ((name, one), (other_name, other)) in pairs {
        if name != other_name {
            return format!("in having {name} where the other has {other_name}");
        } else if one != other {
            return format!("in {name}, {}", first_difference(&one, &other));
        }
    }
    format!("at byte {}", one.iter().zip(other).take_while(|(a, b)| a == b).count())
}

fn parts(file: &[u8]) -> Option<Parts> {
    if file.starts_with(b"\0asm") { wasm_sections(file) } else { archive_members(file) }
}

fn wasm_sections(module: &[u8]) -> Option<Parts> {
    let mut sections = Vec::new();
    for payload in Parser::new(0).parse_all(module) {
        let payload = payload.ok()?;
        let Some((id, range)) = payload.as_section() else { continue };
        let name = match &payload {
            Payload::CustomSection(section) => section.name(),
            _ => WASM_SECTIONS.get(usize::from(id))?,
        };
        sections.push((format!("the {name} section"), module.get(range)?.to_vec()));
    }
    Some(sections)
}

fn archive_members(library: &[u8]) -> Option<Parts> {
    let mut archive = ar::Archive::new(library);
    let mut members = Vec::new();
    while let Some(member) = archive.next_entry() {
        let (mut member, mut contents) = (member.ok()?, Vec::new());
        member.read_to_end(&mut contents).ok()?;
        let name = String::from_utf8_lossy(member.header().identifier());
        members.push((format!("member {name}"), contents));
    }
    Some(members)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A library whose second object has an empty type section and these four bytes of data.
    fn library(data: &[u8; 4]) -> Vec<u8> {
        let object = [b"\0asm\x01\0\0\0\x01\x01\0\x0b\x07\x01\x01\x04", &data[..]].concat();
        let mut builder = ar::Builder::new(Vec::new());
        for (name, contents) in [("same.o", &b"same"[..]), ("date.o", &object)] {
            builder.append(&ar::Header::new(name.into(), contents.len() as u64), contents).unwrap();
        }
        builder.into_inner().unwrap()
    }

    #[test]
    fn a_difference_is_placed_by_member_and_section() {
        assert_eq!(
            first_difference(&library(b"2001"), &library(b"2026")),
            "in member date.o, in the data section, at byte 5"
        );
        assert_eq!(first_difference(b"plain text", b"plain"), "at byte 5");
    }
}
