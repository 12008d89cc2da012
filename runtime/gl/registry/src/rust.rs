//! The decoder's side.

use std::collections::BTreeMap;

use crate::role::Kind;
use crate::{Command, Registry};

/// The kind of name that a query gives, by a part of its enum's name. The first match counts.
const BINDINGS: [(&str, Kind); 12] = [
    ("GL_TEXTURE_BINDING_", Kind::Texture),
    ("GL_IMAGE_BINDING_NAME", Kind::Texture),
    ("FRAMEBUFFER_BINDING", Kind::Framebuffer),
    ("GL_RENDERBUFFER_BINDING", Kind::Renderbuffer),
    ("_BUFFER_BINDING", Kind::Buffer),
    ("GL_TEXTURE_BUFFER_DATA_STORE_BINDING", Kind::Buffer),
    ("GL_VERTEX_BINDING_BUFFER", Kind::Buffer),
    ("GL_PROGRAM_PIPELINE_BINDING", Kind::Pipeline),
    ("GL_SAMPLER_BINDING", Kind::Sampler),
    ("GL_TRANSFORM_FEEDBACK_BINDING", Kind::TransformFeedback),
    ("GL_VERTEX_ARRAY_BINDING", Kind::VertexArray),
    ("GL_CURRENT_QUERY", Kind::Query),
];

impl Registry {
    pub fn rust_table(&self) -> String {
        let list = |item: fn(&Command) -> String| {
            self.commands.iter().map(item).collect::<Vec<_>>().join(",\n")
        };
        let binding = |(name, &value): (&String, _)| {
            let (_, kind) = BINDINGS.iter().find(|(part, _)| name.contains(part))?;
            let is_name = !name.contains("_MAX_") && !name.contains("_BINDINGS");
            is_name.then(|| (value, format!("{value} => Some({kind:?}),")))
        };
        let bindings: BTreeMap<u32, _> = self.enums.iter().filter_map(binding).collect();
        let limits = self.enums.iter().filter(|(name, _)| name.starts_with("GL_MAX_"));
        let mut limits: Vec<_> = limits.map(|(_, value)| value).collect();
        limits.sort();
        format!(
            "#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            #[expect(non_camel_case_types)]
            pub enum Function {{ {} }}
            pub static SIGNATURES: &[Signature] = &[{}];
            pub static EXTENSIONS: &[&str] = &{:?};
            pub static LIMITS: &[u32] = &{limits:?};
            pub fn bound_kind(state: u32) -> Option<Kind> {{ match state {{ {} _ => None }} }}",
            list(|command| command.name.clone()),
            list(signature),
            Vec::from_iter(&self.extensions),
            bindings.into_values().collect::<String>(),
        )
    }

    pub fn rust_enums(&self) -> String {
        let enums = self.enums.iter().filter(|(name, _)| !name.contains(char::is_lowercase));
        enums.map(|(name, value)| format!("pub const {name}: u32 = {value};\n")).collect()
    }
}

fn signature(Command { name, has_result, class, parameters, .. }: &Command) -> String {
    let parameters: Vec<_> =
        parameters.iter().map(|(it, role)| format!("({:?}, {role:?})", it.name)).collect();
    format!(
        "Signature {{ function: Function::{name}, name: \"gl{name}\", class: {class:?}, \
         has_result: {has_result}, parameters: &[{}] }}",
        parameters.join(", ")
    )
}
