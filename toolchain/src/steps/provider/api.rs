//! The functions that a C header declares, read from clang's syntax tree in JSON.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde::Deserialize;

/// How a value crosses between x86 code and the provider.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Void,
    /// An integer or an enum.
    Integer,
    /// A pointer to data.
    Pointer,
    Float,
    Double,
    Function(Box<Signature>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Value {
    /// The type as C spells it.
    pub spelling: String,
    pub class: Class,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Signature {
    pub result: Value,
    pub parameters: Vec<Value>,
}

#[derive(Default)]
pub struct Api {
    /// The type of each function, as C spells it.
    functions: BTreeMap<String, String>,
    typedefs: BTreeMap<String, String>,
    /// Structs that hold function pointers, which Mono would call as if they were its own.
    vtables: BTreeSet<String>,
}

#[derive(Deserialize)]
struct Node {
    #[serde(default)]
    kind: String,
    #[serde(default)]
    name: String,
    #[serde(default, rename = "type")]
    type_of: Type,
    #[serde(default, rename = "storageClass")]
    storage: String,
    #[serde(default)]
    inner: Vec<Node>,
}

#[derive(Default, Deserialize)]
struct Type {
    #[serde(rename = "qualType")]
    spelling: String,
}

impl Api {
    pub fn parse(json: &str) -> Result<Self> {
        let unit: Node = serde_json::from_str(json).context("cannot read clang's syntax tree")?;
        let mut api = Self::default();
        let mut anonymous_vtable = false;
        for Node { kind, name, type_of: Type { spelling }, storage, inner } in unit.inner {
            // `typedef struct {...} name` is an unnamed struct and then a typedef of `struct name`.
            if std::mem::take(&mut anonymous_vtable) && kind == "TypedefDecl" {
                api.vtables.insert(spelling.clone());
            }
            let is_function = |field: &Node| api.resolve(&field.type_of.spelling).contains("(*)");
            match kind.as_str() {
                "FunctionDecl" if storage != "static" => drop(api.functions.insert(name, spelling)),
                "TypedefDecl" if name != spelling => drop(api.typedefs.insert(name, spelling)),
                "RecordDecl" if inner.iter().any(is_function) => {
                    anonymous_vtable = name.is_empty();
                    api.vtables.insert(format!("struct {name}"));
                }
                _ => {}
            }
        }
        Ok(api)
    }

    pub fn function_names(&self) -> impl Iterator<Item = &str> {
        self.functions.keys().map(String::as_str)
    }

    /// A function's signature, if it is declared and can be adapted.
    pub fn signature(&self, function: &str) -> Option<Signature> {
        let (result, parameters) = self.functions.get(function)?.split_once('(')?;
        self.parse_signature(result, parameters)
    }

    /// `rest` is what follows the parenthesis that opens the parameters.
    fn parse_signature(&self, result: &str, rest: &str) -> Option<Signature> {
        let result = self.value(result).filter(|r| !matches!(r.class, Class::Function(_)))?;
        let parameters = split_parameters(rest)?.into_iter().filter(|p| !matches!(*p, "" | "void"));
        Some(Signature {
            result,
            parameters: parameters.map(|p| self.value(p)).collect::<Option<_>>()?,
        })
    }

    fn value(&self, spelling: &str) -> Option<Value> {
        let resolved = self.resolve(spelling);
        let class = if let Some((result, rest)) = resolved.split_once("(*)(") {
            let signature = self.parse_signature(result, rest)?;
            let takes_function = |value: &Value| matches!(value.class, Class::Function(_));
            if signature.parameters.iter().any(takes_function) {
                return None;
            }
            Class::Function(Box::new(signature))
        } else if let Some((pointee, _)) = resolved.split_once('*') {
            let pointee = self.resolve(pointee);
            if self.vtables.contains(pointee) || pointee.contains('(') {
                return None;
            }
            Class::Pointer
        } else {
            match resolved {
                "void" => Class::Void,
                "float" => Class::Float,
                "double" => Class::Double,
                "..." | "long double" | "__builtin_va_list" => return None,
                _ if resolved.starts_with("struct ") || resolved.starts_with("union ") => {
                    return None;
                }
                _ => Class::Integer,
            }
        };
        Some(Value { spelling: spelling.trim().to_owned(), class })
    }

    /// Follows typedefs, but for `va_list`, which differs between x86-64 and wasm64.
    fn resolve<'a>(&'a self, mut spelling: &'a str) -> &'a str {
        loop {
            spelling = spelling.trim().trim_start_matches("const ").trim_start_matches("volatile ");
            match self.typedefs.get(spelling) {
                Some(next) if spelling != "__builtin_va_list" => spelling = next,
                _ => return spelling,
            }
        }
    }
}

/// Splits `a, b (*)(c, d))` at its own commas, as far as the parenthesis that closes it.
fn split_parameters(text: &str) -> Option<Vec<&str>> {
    let (mut parameters, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, character) in text.char_indices() {
        match (character, depth) {
            (',' | ')', 0) => {
                parameters.push(text[start..at].trim());
                if character == ')' {
                    return Some(parameters);
                }
                start = at + 1;
            }
            ('(', _) => depth += 1,
            (')', _) => depth -= 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn classes_of(function_type: &str) -> Option<Vec<Class>> {
        let node =
            |kind, name, text| json!({"kind": kind, "name": name, "type": {"qualType": text}});
        let tree = json!({"inner": [
            node("TypedefDecl", "real", "double"),
            node("TypedefDecl", "Pair", "struct Pair"),
            node("TypedefDecl", "Visit", "void (*)(Pair *, real)"),
            node("TypedefDecl", "__builtin_va_list", "void *"),
            node("TypedefDecl", "va_list", "__builtin_va_list"),
            {"kind": "RecordDecl", "inner": [node("FieldDecl", "visit", "Visit")]},
            node("TypedefDecl", "Hooks", "struct Hooks"),
            node("FunctionDecl", "f", function_type),
        ]});
        let Signature { result, parameters } =
            Api::parse(&tree.to_string()).unwrap().signature("f")?;
        Some([result].into_iter().chain(parameters).map(|value| value.class).collect())
    }

    #[test]
    fn scalars_are_classified_through_typedefs() {
        use Class::*;
        assert_eq!(classes_of("void (void)"), Some(vec![Void]));
        let found = classes_of("real (const Pair *, float, enum E) __attribute__((noreturn))");
        assert_eq!(found, Some(vec![Double, Pointer, Float, Integer]));
    }

    #[test]
    fn a_function_pointer_keeps_its_own_signature() {
        let found = classes_of("int (Visit, void (*)(Pair *, real), char **)").unwrap();
        assert!(matches!(&found[1], Class::Function(f) if f.parameters[1].class == Class::Double));
        assert_eq!(found[1], found[2]);
        assert_eq!(found[3], Class::Pointer);
    }

    #[test]
    fn what_cannot_cross_has_no_signature() {
        let parameters = ["Pair", "const char *, ...", "va_list", "Hooks *", "Visit *"];
        for parameters in parameters {
            assert_eq!(classes_of(&format!("void ({parameters})")), None, "{parameters}");
        }
        assert_eq!(classes_of("Visit (void)"), None);
    }
}
