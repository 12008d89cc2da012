//! Writes the C that binds Mono's API to guest calls. `runtime/mono/src/adapter.h` has its parts.

use std::collections::{BTreeMap, BTreeSet};

use super::api::{Class, Signature, Value};
use super::table::{Entry, Table};

const MONO_NATIVE_PREFIXES: [&str; 3] =
    ["SystemNative_", "mono_native_get_platform_type", "mono_pal_"];

/// The integers of 64 bits, as the API spells them.
const WORDS: [&str; 5] = ["int64_t", "intptr_t", "size_t", "uint64_t", "uintptr_t"];

/// As in `adapter.h`.
const THUNKS_PER_TYPE: usize = 16;

/// An adapter for each of the table's exports, and their prototypes for `--trace`.
pub fn generate(table: &Table) -> String {
    let mut pools = BTreeMap::new();
    let (mut adapters, mut prototypes) = (String::new(), String::new());
    for (name, entry) in &table.0 {
        match entry {
            Entry::Bound { callee, signature, .. } => {
                adapters += &adapter(name, callee, signature, &mut pools);
                prototypes += &format!("{name} {}\\n", signature.letters());
            }
            Entry::NoOp { .. } => adapters += &format!("NO_OP({name})\n\n"),
            Entry::Absent => {}
        }
    }
    let pools: String = pools.iter().map(|(signature, &id)| thunk_pool(id, signature)).collect();
    format!(
        "#include \"adapter.h\"\n#include \"api.h\"\n\n{pools}{adapters}PROTOTYPES(\"{prototypes}\");\n"
    )
}

/// The table through which the class library's P/Invokes find libmono-native.
pub fn mono_native_table(defined: &BTreeSet<String>) -> String {
    let is_export = |name: &&String| MONO_NATIVE_PREFIXES.iter().any(|it| name.starts_with(it));
    let names = || defined.iter().filter(is_export);
    // With no prototype, the linker gives a declaration its definition's type.
    let declarations: String = names().map(|name| format!("void {name}();\n")).collect();
    let rows: String = names().map(|name| format!("    {{\"{name}\", {name}}},\n")).collect();
    format!(
        "#include \"generated.h\"\n\n{declarations}\n\
         const struct named_function mono_native_functions[] = {{\n{rows}    {{0}},\n}};\n"
    )
}

fn adapter(
    name: &str,
    callee: &str,
    signature: &Signature,
    pools: &mut BTreeMap<Signature, usize>,
) -> String {
    let mut body = String::from("    [[maybe_unused]] struct cursor cursor = {.frame = frame};\n");
    for (index, parameter) in signature.parameters.iter().enumerate() {
        let mut word = format!("*cursor_next_{}(&cursor)", parameter.register_class());
        if let Class::Function(callback) = &parameter.class {
            let next_id = pools.len();
            let id = pools.entry((**callback).clone()).or_insert(next_id);
            word = format!("thunk_for(&pool_{id}, {word})");
        }
        body += &format!("    {} a{index} = {};\n", parameter.c_type(), parameter.decode(&word));
    }
    let call = format!("{callee}({})", signature.argument_list());
    let result = &signature.result;
    let statement = match result.class {
        Class::Void => call,
        _ => format!(
            "*convention_{}_result(frame) = {}",
            result.register_class(),
            result.encode(&call)
        ),
    };
    format!("ADAPTER({name}) {{\n{body}    {statement};\n}}\n\n")
}

/// The functions through which Mono calls guest callbacks of one type.
fn thunk_pool(id: usize, signature: &Signature) -> String {
    let result = &signature.result;
    let typed = signature.parameters.iter().enumerate();
    let parameters: Vec<_> = typed.clone().map(|(i, p)| format!("{} a{i}", p.c_type())).collect();
    let stores: String = typed
        .map(|(i, p)| {
            let word = p.encode(&format!("a{i}"));
            format!("    *cursor_next_{}(&cursor) = {word};\n", p.register_class())
        })
        .collect();
    let returned =
        result.decode(&format!("*convention_{}_result(&frame)", result.register_class()));
    let (result, count) = (result.c_type(), parameters.len());
    let with_first = |first: &str, rest: String| match count {
        0 => first.to_owned(),
        _ => format!("{first}, {rest}"),
    };

    let mut text = format!(
        "static struct thunk_pool pool_{id};\n\n\
         [[gnu::noinline]] static {result} call_{id}({}) {{\n    \
             uint64_t stack[{count} + 1];\n    \
             struct gex_frame frame = {{.stack = stack}};\n    \
             struct cursor cursor = {{.frame = &frame}};\n\
             {stores}    \
             frame.stack_size = 8 * cursor.stack_words;\n    \
             boundary_call_guest(pool_{id}.targets[thunk], &frame);\n    \
             return {returned};\n\
         }}\n\n",
        with_first("int thunk", parameters.join(", ")),
    );
    let parameters = if count == 0 { "void".to_owned() } else { parameters.join(", ") };
    let mut names = String::new();
    for thunk in 0..THUNKS_PER_TYPE {
        let arguments = with_first(&thunk.to_string(), signature.argument_list());
        text += &format!(
            "static {result} thunk_{id}_{thunk}({parameters}) {{ return call_{id}({arguments}); }}\n"
        );
        names += &format!("thunk_{id}_{thunk}, ");
    }
    text + &format!("static struct thunk_pool pool_{id} = {{.thunks = {{{names}}}}};\n\n")
}

impl Signature {
    /// As in a line of the section `gex.prototypes`.
    fn letters(&self) -> String {
        [&self.result].into_iter().chain(&self.parameters).map(Value::letter).collect()
    }

    fn argument_list(&self) -> String {
        (0..self.parameters.len()).map(|index| format!("a{index}")).collect::<Vec<_>>().join(", ")
    }
}

impl Value {
    fn letter(&self) -> char {
        match self.class {
            Class::Void => 'v',
            Class::Float => 'f',
            Class::Double => 'd',
            _ if self.spelling == "const char *" => 's',
            Class::Integer if WORDS.contains(&&*self.spelling) => 'l',
            Class::Integer => 'i',
            Class::Pointer | Class::Function(_) => 'p',
        }
    }

    /// A spelling that can stand before a name, which `void (*)(int)` cannot.
    fn c_type(&self) -> String {
        format!("__typeof__({})", self.spelling)
    }

    fn register_class(&self) -> &'static str {
        if matches!(self.class, Class::Float | Class::Double) { "float" } else { "integer" }
    }

    /// The value that the register `word` holds.
    fn decode(&self, word: &str) -> String {
        match self.class {
            Class::Float => format!("float_from_bits({word})"),
            Class::Double => format!("double_from_bits({word})"),
            _ => format!("({}){word}", self.c_type()),
        }
    }

    /// The register that holds `value`.
    fn encode(&self, value: &str) -> String {
        match self.class {
            Class::Float => format!("float_to_bits({value})"),
            Class::Double => format!("double_to_bits({value})"),
            _ => format!("(uint64_t){value}"),
        }
    }
}
