//! Works out what each parameter is for. The registry gives simple lengths, and names tell the rest.
//! A pointer that no rule explains fails the build.

use crate::Declaration;
use crate::role::{Class, Kind, Length, Role};

/// Commands whose pointers depend on more than their arguments, or that are refused.
const SPECIAL: [&str; 21] = [
    "CallLists",
    "DebugMessageCallback",
    "FeedbackBuffer",
    "GetProgramStringARB",
    "GetnColorTable",
    "GetnConvolutionFilter",
    "GetnHistogram",
    "GetnMinmax",
    "GetnSeparableFilter",
    "InterleavedArrays",
    "Map1d",
    "Map1f",
    "Map2d",
    "Map2f",
    "MultiDrawArrays",
    "MultiDrawElements",
    "MultiDrawElementsBaseVertex",
    "ProgramBinary",
    "SelectBuffer",
    "ShaderBinary",
    "GetProgramBinary",
];

/// The parameters that count an array, where the registry does not say which.
const COUNTS: [&str; 7] =
    ["bufSize", "count", "n", "numAttachments", "size", "uniformCount", "maxCount"];

pub fn class(command: &str, parameters: &[Declaration]) -> Class {
    let has = |parts: &[&str]| parts.iter().any(|part| command.contains(part));
    let has_mode = parameters.first().is_some_and(|it| it.name == "mode");
    if command == "ArrayElement" || (has_mode && has(&["Draw"]) && !has(&["DrawBuffer"])) {
        Class::Draws
    } else if command.ends_with("Pointer") || command == "InterleavedArrays" {
        Class::Points
    } else if !command.starts_with("Get")
        && (has(&["Array", "AttribBinding", "Client", "DeleteBuffers", "Enable", "VertexBuffer"])
            || has(&["CallList", "Disable"]))
    {
        Class::Rearranges
    } else {
        Class::Plain
    }
}

pub fn role(command: &str, parameter: &Declaration, all: &[Declaration]) -> Role {
    let Declaration { name, base, stars, .. } = parameter;
    let kind = kind(command, name).filter(|_| base == "GLuint");
    match (stars, kind, parameter.scalar().0) {
        (_, _, _) if base == "GLsync" || name == "ptr" => Role::Sync,
        (0, Some(kind), _) => Role::Name(kind),
        (0, _, "float") => Role::Float,
        (0, _, "double") => Role::Double,
        (0, _, _) => Role::Integer,
        _ => pointer_role(command, parameter, kind, all)
            .unwrap_or_else(|| panic!("the length of gl{command}'s {name} is not known")),
    }
}

fn kind(command: &str, name: &str) -> Option<Kind> {
    Some(match name.strip_suffix('s').unwrap_or(name) {
        "buffer" | "readBuffer" | "writeBuffer" => Kind::Buffer,
        "framebuffer" | "drawFramebuffer" | "readFramebuffer" => Kind::Framebuffer,
        "pipeline" => Kind::Pipeline,
        "renderbuffer" => Kind::Renderbuffer,
        "sampler" => Kind::Sampler,
        "texture" | "origtexture" => Kind::Texture,
        "array" | "vaobj" => Kind::VertexArray,
        "xfb" => Kind::TransformFeedback,
        "id" if command.contains("TransformFeedback") => Kind::TransformFeedback,
        "id" if command.contains("Quer") || command.contains("Conditional") => Kind::Query,
        _ => return None,
    })
}

fn pointer_role(
    command: &str,
    parameter: &Declaration,
    kind: Option<Kind>,
    all: &[Declaration],
) -> Option<Role> {
    let Declaration { name, base, stars, is_const, length } = parameter;
    let place =
        |name: &str| Some(all.iter().position(|it| it.name == name && it.stars == 0)? as u8);
    let has = |parts: &[&str]| parts.iter().any(|part| command.contains(part));
    let size = parameter.scalar().1;
    let count = COUNTS.into_iter().find_map(place);
    let stated = length.as_deref().and_then(|length| {
        let (factor, times) = length.split_once('*').unwrap_or((length, "1"));
        let size = size * times.parse::<u16>().ok()?;
        match factor.parse::<u16>() {
            Ok(fixed) => Some(Length::Fixed(fixed * size)),
            Err(_) => Some(Length::Times(place(factor)?, size)),
        }
    });
    let is_untyped = base == "void";
    let is_texel = is_untyped && command.starts_with("Clear");
    let is_image = has(&["Bitmap", "PolygonStipple"])
        || (is_untyped && has(&["Image", "DrawPixels", "ReadPixels", "ReadnPixels"]));

    if SPECIAL.contains(&command)
        || has(&["Pointer"])
        || (is_untyped && matches!(&**name, "indices" | "indirect"))
    {
        return Some(Role::Special);
    }
    Some(match (is_const, stated) {
        _ if is_texel => Role::Texel,
        (true, _) if is_image => Role::Unpack,
        (false, _) if is_image => Role::Pack,
        (true, _) if *stars == 2 => Role::Texts(count?),
        (true, _) if base.starts_with("GLchar") => Role::Text,
        (false, Some(Length::Times(room, _))) if base.starts_with("GLchar") => Role::OutText(room),
        (true, _) if command == "ShaderSource" => Role::TextLengths,
        (true, _) if kind.is_some() => Role::Names(kind?, count?),
        (false, _) if kind.is_some() => Role::NewNames(kind?, count?),

        (true, Some(length)) => Role::In(length),
        (true, _) if has(&["ClearBuffer", "ClearNamedFramebuffer"]) => {
            Role::In(Length::ByEnum(place("buffer")?, size))
        }
        (true, _) if has(&["DepthRangeArray"]) => Role::In(Length::Times(count?, 2 * size)),
        (true, _) if has(&["Arrayv"]) => Role::In(Length::Times(count?, 4 * size)),
        (true, _) if count.is_some() => Role::In(Length::Times(count?, size)),
        (true, _) => Role::In(Length::ByEnum(place("pname")?, size)),

        // These count bytes, whatever the type.
        (false, _) if command.starts_with("Getn") => Role::Out(Length::Times(count?, 1)),
        (false, _) if count.is_none() && place("pname").is_some() => Role::Answer(size as u8),
        (false, Some(length)) => Role::Out(length),
        (false, _) if count.is_some() => Role::Out(Length::Times(count?, size)),
        (false, _) if !is_untyped => Role::Answer(size as u8),
        (false, _) => return None,
    })
}
