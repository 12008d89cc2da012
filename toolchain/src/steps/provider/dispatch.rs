//! Reads a module's function table, and writes the C that calls each entry by its true type.
//!
//! `call_indirect` traps unless the caller states the callee's exact type. The interpreter knows only
//! a managed signature, and Mono's C often differs from that in a width or a parameter.

use anyhow::{Result, bail, ensure};
use wasmparser::{ElementItems, FuncType, Parser, Payload, TypeRef, ValType};

#[derive(Default, PartialEq)]
pub struct Table {
    types: Vec<FuncType>,
    /// For each entry, an index into `types`.
    entries: Vec<usize>,
}

impl Table {
    /// Also checks that the module imports nothing that the host would not give it.
    pub fn read(module: &[u8]) -> Result<Self> {
        let (mut types, mut function_types, mut table) = (Vec::new(), Vec::new(), Self::default());
        for payload in Parser::new(0).parse_all(module) {
            match payload? {
                Payload::TypeSection(section) => {
                    types = section.into_iter_err_on_gc_types().collect::<Result<_, _>>()?;
                }
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        let import = import?;
                        let is_function = matches!(import.ty, TypeRef::Func(_));
                        let (from, name) = (import.module, import.name);
                        let expected = if is_function { "gex" } else { "env" };
                        ensure!(from == expected, "nothing defines {from}.{name}");
                        if let TypeRef::Func(index) = import.ty {
                            function_types.push(index);
                        }
                    }
                }
                Payload::FunctionSection(section) => {
                    function_types.extend(section.into_iter().collect::<Result<Vec<_>, _>>()?);
                }
                Payload::ElementSection(section) => {
                    for segment in section {
                        let ElementItems::Functions(functions) = segment?.items else {
                            bail!("the function table is not a list of functions");
                        };
                        for function in functions {
                            table.push(&types[function_types[function? as usize] as usize]);
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(table)
    }

    fn push(&mut self, function: &FuncType) {
        let index = self.types.iter().position(|known| known == function).unwrap_or_else(|| {
            self.types.push(function.clone());
            self.types.len() - 1
        });
        self.entries.push(index);
    }

    /// The definition of `call_by_wasm_type`.
    pub fn dispatcher(&self) -> String {
        let entries: String = self.entries.iter().map(|index| format!("{index},")).collect();
        let cases: String = self.types.iter().enumerate().map(|(i, ty)| case(i, ty)).collect();
        let count = self.entries.len();
        let most_parameters = self.types.iter().map(|ty| ty.params().len()).max().unwrap_or(0);
        format!(
            r#"#include "bits.h"
#include "generated.h"

#include <gex/provider.h>

_Static_assert({most_parameters} <= MAX_WASM_ARGUMENTS, "a function has too many parameters");

static const uint16_t type_of_entry[] = {{{entries}}};

uint64_t call_by_wasm_type(void *function, [[maybe_unused]] const uint64_t *arguments) {{
    uint64_t table_base;
    __asm__(".globaltype __table_base, i64, immutable\n"
            "global.get __table_base\n"
            "local.set %0" : "=r"(table_base));
    uint64_t entry = (uint64_t)function - table_base;
    switch (entry < {count} ? type_of_entry[entry] : -1) {{
{cases}    }}
    gex_fatal("managed code called a null or invalid function pointer");
}}
"#
        )
    }
}

fn case(index: usize, function: &FuncType) -> String {
    let c_type = |value: &ValType| match value {
        ValType::I32 => "uint32_t",
        ValType::F32 => "float",
        ValType::F64 => "double",
        _ => "uint64_t",
    };
    let convert = |value: &ValType, direction: &str, text: String| match value {
        ValType::F32 | ValType::F64 => format!("{}_{direction}_bits({text})", c_type(value)),
        _ => text,
    };
    let parameters = function.params().iter();
    let mut types: Vec<_> = parameters.clone().map(c_type).collect();
    if types.is_empty() {
        types.push("void");
    }
    let arguments: Vec<_> = parameters
        .enumerate()
        .map(|(i, p)| convert(p, "from", format!("arguments[{i}]")))
        .collect();

    let result = function.results().first();
    let pointer_type = format!("{} (*)({})", result.map_or("void", c_type), types.join(", "));
    let call = format!("(({pointer_type})function)({})", arguments.join(", "));
    match result {
        Some(result) => format!("    case {index}: return {};\n", convert(result, "to", call)),
        None => format!("    case {index}: {call}; return 0;\n"),
    }
}
