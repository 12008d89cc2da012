//! Reads the Khronos registry, and writes both ends of the command stream from it: the guest
//! library's entry points, and the table by which `gex-gl` decodes what they send.

mod c;
mod infer;
#[path = "../../src/role.rs"]
mod role;
mod rust;
mod typescript;

use std::collections::{BTreeMap, BTreeSet};

use roxmltree::{Document, Node};

use role::{Class, Role};

const NEWEST_VERSION: &str = "4.5";

/// Extensions whose own commands are served. Any other is offered only if all its commands are
/// these or core ones, under whatever name.
const WITH_OWN_COMMANDS: [&str; 10] = [
    "GL_ARB_fragment_program",
    "GL_ARB_polygon_offset_clamp",
    "GL_ARB_shader_objects",
    "GL_ARB_vertex_program",
    "GL_EXT_compiled_vertex_array",
    "GL_EXT_depth_bounds_test",
    "GL_EXT_discard_framebuffer",
    "GL_EXT_stencil_two_side",
    "GL_KHR_blend_equation_advanced",
    "GL_KHR_parallel_shader_compile",
];

/// Extensions whose commands do what the core ones do, though the registry does not say so.
const AS_CORE: [&str; 7] = [
    "GL_ARB_robustness",
    "GL_EXT_disjoint_timer_query",
    "GL_EXT_framebuffer_object",
    "GL_EXT_map_buffer_range",
    "GL_EXT_occlusion_query_boolean",
    "GL_EXT_texture_object",
    "GL_OES_texture_3D",
];

/// These bring no command, but change one in a way that the decoder does not follow.
const WITHHELD: [&str; 8] = [
    "GL_AMD_pinned_memory",
    "GL_ANGLE_pack_reverse_row_order",
    "GL_ARB_compressed_texture_pixel_storage",
    "GL_ARB_shader_draw_parameters",
    "GL_ARB_spirv_extensions",
    "GL_KHR_no_error",
    "GL_MESA_pack_invert",
    "GL_MESA_ycbcr_texture",
];

pub struct Registry {
    /// In the order of their numbers in the stream.
    commands: Vec<Command>,
    /// The symbols of all other commands, GLX's included.
    others: Vec<String>,
    extensions: BTreeSet<String>,
    enums: BTreeMap<String, u32>,
}

struct Command {
    /// Without `gl`.
    name: String,
    /// All the symbols that it goes by.
    symbols: Vec<String>,
    has_result: bool,
    class: Class,
    parameters: Vec<(Declaration, Role)>,
}

/// A parameter as the registry has it.
struct Declaration {
    name: String,
    /// Such as `GLfloat` or `void`.
    base: String,
    stars: usize,
    is_const: bool,
    length: Option<String>,
}

impl Registry {
    pub fn load() -> Self {
        let document = parse(khronos_api::GL_XML);
        let definitions: BTreeMap<_, _> = (elements(document.root(), "proto"))
            .filter_map(|proto| Some((child_text(proto, "name")?, proto.parent()?)))
            .collect();
        let features = elements(document.root(), "feature").filter(|feature| {
            matches!(feature.attribute("api"), Some("gl" | "gles2"))
                && feature.attribute("number") <= Some(NEWEST_VERSION)
        });
        let extensions: BTreeMap<_, Vec<_>> = (elements(document.root(), "extension"))
            .filter_map(|it| Some((it.attribute("name")?, required(it).collect())))
            .collect();

        let core: BTreeSet<_> = features.flat_map(required).collect();
        let alias = |name: &str| elements(definitions[name], "alias").next()?.attribute("name");
        let mut served: BTreeMap<&str, &str> = core.iter().map(|&name| (name, name)).collect();
        for &name in AS_CORE.iter().flat_map(|extension| &extensions[extension]) {
            served.extend(core.get(&name[..name.len() - "EXT".len()]).map(|&core| (name, core)));
        }
        for &name in WITH_OWN_COMMANDS.iter().flat_map(|extension| &extensions[extension]) {
            served.entry(name).or_insert(alias(name).unwrap_or(name));
        }
        for &name in definitions.keys() {
            if let Some(&target) = alias(name).and_then(|alias| served.get(alias)) {
                served.entry(name).or_insert(target);
            }
        }

        let mut symbols = BTreeMap::<&str, Vec<String>>::new();
        served.iter().for_each(|(&name, to)| symbols.entry(to).or_default().push(name.into()));
        let is_offered = |(name, commands): &(&&str, &Vec<&str>)| {
            !WITHHELD.contains(name) && commands.iter().all(|it| served.contains_key(it))
        };
        let glx = parse(khronos_api::GLX_XML);
        let all = elements(glx.root(), "proto").filter_map(|proto| child_text(proto, "name"));
        let all = all.chain(definitions.keys().copied());
        Self {
            others: all.filter(|name| !served.contains_key(name)).map(Into::into).collect(),
            commands: (symbols.into_iter())
                .map(|(name, symbols)| Command::read(name, symbols, definitions[name]))
                .collect(),
            extensions: extensions.iter().filter(is_offered).map(|it| it.0.to_string()).collect(),
            enums: enums(&document),
        }
    }
}

impl Command {
    fn read(name: &str, symbols: Vec<String>, definition: Node) -> Self {
        let name = &name["gl".len()..];
        let declared = |tag| elements(definition, tag).map(Declaration::read);
        let all: Vec<_> = declared("param").collect();
        Self {
            name: name.into(),
            symbols,
            has_result: declared("proto").any(|it| it.base != "void" || it.stars > 0),
            class: infer::class(name, &all),
            parameters: (declared("param"))
                .zip(all.iter().map(|it| infer::role(name, it, &all)))
                .collect(),
        }
    }
}

impl Declaration {
    fn read(node: Node) -> Self {
        let text: String =
            node.descendants().filter(Node::is_text).filter_map(|it| it.text()).collect();
        Self {
            name: child_text(node, "name").unwrap_or_default().into(),
            base: child_text(node, "ptype").unwrap_or("void").into(),
            stars: text.matches('*').count(),
            is_const: text.starts_with("const"),
            length: node.attribute("len").map(Into::into),
        }
    }

    /// The C type of a value, and its size.
    fn scalar(&self) -> (&'static str, u16) {
        match &*self.base {
            "void" | "GLboolean" | "GLchar" | "GLcharARB" | "GLubyte" => ("uint8_t", 1),
            "GLbyte" => ("int8_t", 1),
            "GLushort" => ("uint16_t", 2),
            "GLshort" => ("int16_t", 2),
            "GLbitfield" | "GLenum" | "GLhandleARB" | "GLuint" => ("uint32_t", 4),
            "GLint" | "GLsizei" => ("int32_t", 4),
            "GLclampf" | "GLfloat" => ("float", 4),
            "GLclampd" | "GLdouble" => ("double", 8),
            "GLDEBUGPROC" | "GLint64" | "GLintptr" | "GLsizeiptr" | "GLsync" | "GLuint64" => {
                ("int64_t", 8)
            }
            other => panic!("the size of {other} is not known"),
        }
    }
}

fn parse(xml: &'static [u8]) -> Document<'static> {
    let text = str::from_utf8(xml).expect("the registry is UTF-8");
    Document::parse(text).expect("the registry is XML")
}

fn elements<'a, 'x>(node: Node<'a, 'x>, tag: &'a str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.descendants().filter(move |it| it.has_tag_name(tag))
}

fn child_text<'a>(node: Node<'a, '_>, tag: &'a str) -> Option<&'a str> {
    elements(node, tag).next()?.text()
}

/// The commands that a version or an extension brings.
fn required<'a>(node: Node<'a, '_>) -> impl Iterator<Item = &'a str> {
    let commands = elements(node, "require").flat_map(|it| elements(it, "command"));
    commands.filter_map(|it| it.attribute("name"))
}

fn enums(document: &Document) -> BTreeMap<String, u32> {
    let read = |node: Node| {
        let value = node.attribute("value")?;
        let value = match value.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16),
            None => value.parse(),
        };
        Some((node.attribute("name")?.into(), value.ok()?))
    };
    elements(document.root(), "enum").filter_map(read).collect()
}
