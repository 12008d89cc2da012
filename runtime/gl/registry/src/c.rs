//! The guest library's side. `guest/batch.h` has what the entry points call.

use std::collections::BTreeSet;

use crate::role::{Class, Length, Role, VECTOR_ENUMS};
use crate::{Command, Registry, enums, parse};

/// Another thread, a mapping or the next draw may depend on these having been carried out.
const URGENT: [&str; 6] = [
    "FlushMappedBufferRange",
    "FlushMappedNamedBufferRange",
    "MemoryBarrier",
    "MemoryBarrierByRegion",
    "PopClientAttrib",
    "WaitSync",
];

impl Registry {
    pub fn c_entry_points(&self) -> String {
        let mut text = String::from("#include \"batch.h\"\n");
        text += "static int64_t values_of(uint32_t name) { switch (name) {\n";
        for (count, names) in VECTOR_ENUMS {
            text.extend(names.iter().map(|name| format!("case {name}: return {count};\n")));
        }
        text += "default: return 1; } }\n";
        text.extend(self.commands.iter().enumerate().map(entry_point));
        text.extend(self.others.iter().map(|symbol| format!("UNSERVED({symbol})\n")));
        text
    }

    /// GLX's and EGL's constants.
    pub fn c_constants() -> String {
        let all = [khronos_api::GLX_XML, khronos_api::EGL_XML].map(|xml| enums(&parse(xml)));
        let all: BTreeSet<_> = all.into_iter().flatten().collect();
        all.iter().map(|(name, value)| format!("#define {name} ((int){value:#x})\n")).collect()
    }
}

fn entry_point((number, command): (usize, &Command)) -> String {
    let Command { name, symbols, has_result, class, parameters } = command;
    let (mut declarations, mut body) = (Vec::new(), String::new());
    let mut is_urgent = *has_result || URGENT.contains(&&**name);
    for (place, (parameter, role)) in parameters.iter().enumerate() {
        let kind = if parameter.stars > 0 { "const void *" } else { parameter.scalar().0 };
        let it = format!("a{place}");
        declarations.push(format!("{kind} {it}"));
        let keep = |length| match length {
            Length::Fixed(size) => format!("keep(batch, {it}, 1, {size})"),
            Length::Times(count, size) => format!("keep(batch, {it}, a{count}, {size})"),
            Length::ByEnum(name, size) => format!("keep(batch, {it}, values_of(a{name}), {size})"),
        };
        is_urgent |= matches!(role, Role::NewNames(..) | Role::Out(_) | Role::Answer(_));
        let word = match *role {
            Role::Float => format!("float_bits({it})"),
            Role::Double => format!("double_bits({it})"),
            Role::In(length) => keep(length),
            Role::Names(_, count) => keep(Length::Times(count, 4)),
            _ if parameter.stars == 0 => it,
            _ if *class == Class::Points => format!("point(batch, {it})"),
            _ => format!("refer(batch, {it})"),
        };
        body += &format!("words[{}] = {word}; ", place + 1);
    }
    let ending = match (&**name, class) {
        ("Finish" | "Flush", _) => "flush",
        _ if is_urgent => "submit",
        (_, Class::Draws) => "end_draw",
        _ => "end",
    };
    let declarations = if parameters.is_empty() { "void".into() } else { declarations.join(", ") };
    let alias =
        |symbol| format!("EXPORT uint64_t {symbol}({declarations}) ALIAS(command_{name});\n");
    format!(
        "static uint64_t command_{name}({declarations}) {{ struct batch *batch = current_batch; \
         if (!batch) return 0; uint64_t *words = begin(batch, {}); words[0] = {number}; {body}\
         return {ending}(batch); }}\n{}",
        parameters.len() + 1,
        symbols.iter().map(alias).collect::<String>()
    )
}
