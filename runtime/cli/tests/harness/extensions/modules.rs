//! The modules that the test provider compiles. It writes a table index over each `#######`.

use wasm_encoder::{
    CodeSection, ConstExpr, EntityType, ExportKind, ExportSection, Function, FunctionSection,
    GlobalSection, GlobalType, ImportSection, InstructionSink, MemArg, MemoryType, Module, NameMap,
    NameSection, RefType, TableType, TypeSection, ValType,
};

/// Every function takes and gives an `i64`, but for one that is meant not to link.
const UNARY: u32 = 0;
const NULLARY: u32 = 1;

/// The function from the table comes before a module's own.
const IMPORTED: u32 = 0;

const STACK_POINTER: GlobalType =
    GlobalType { val_type: ValType::I64, mutable: true, shared: false };

const WORD: MemArg = MemArg { offset: 0, align: 3, memory_index: 0 };

type Body = fn(&mut InstructionSink);

#[derive(Clone, Copy)]
struct Shape {
    maximum_pages: u64,
    import: (&'static str, &'static str, u32),
    has_global: bool,
    exports_each: usize,
}

const USUAL: Shape = Shape {
    maximum_pages: 1 << 18,
    import: ("table", "#######", UNARY),
    has_global: false,
    exports_each: 1,
};

const FORWARD: Body = |code| _ = code.local_get(0).return_call(IMPORTED);

pub fn all() -> Vec<(&'static str, Vec<u8>)> {
    let forwarding = |shape| module(shape, &[("forward", FORWARD)]);
    let services: [(&str, Body); 5] = [
        ("load", |code| _ = code.local_get(0).i64_atomic_load(WORD).call(IMPORTED)),
        ("stack", |code| _ = code.global_get(0)),
        ("indirect", |code| _ = code.i64_const(5).local_get(0).call_indirect(0, UNARY)),
        ("Some.Type:Crash (long)", |code| _ = code.unreachable()),
        ("Some.Type:Spin (long)", count_down),
    ];
    let double: Body = |code| {
        code.local_get(0).i64x2_splat().i32_const(1).i64x2_shl().i64x2_extract_lane(1);
        code.return_call(IMPORTED);
    };
    vec![
        ("services", module(USUAL, &services)),
        ("forward", forwarding(USUAL)),
        ("double", module(USUAL, &[("double", double)])),
        ("ill-typed", module(USUAL, &[("narrow", |code| _ = code.i32_const(0))])),
        (
            "mismatched",
            module(
                Shape { import: ("table", "#######", NULLARY), ..USUAL },
                &[("same", |code| _ = code.local_get(0))],
            ),
        ),
        ("own-global", forwarding(Shape { has_global: true, ..USUAL })),
        ("small-memory", forwarding(Shape { maximum_pages: 1, ..USUAL })),
        ("host-import", forwarding(Shape { import: ("gex", "make_callback", UNARY), ..USUAL })),
        ("named-import", forwarding(Shape { import: ("table", "+1", UNARY), ..USUAL })),
        ("no-exports", forwarding(Shape { exports_each: 0, ..USUAL })),
        ("many-exports", forwarding(Shape { exports_each: 50_000, ..USUAL })),
    ]
}

fn count_down(code: &mut InstructionSink) {
    code.loop_(wasm_encoder::BlockType::Empty);
    code.local_get(0).i64_const(1).i64_sub().local_tee(0).i64_const(0).i64_gt_s().br_if(0);
    code.end().local_get(0);
}

fn module(shape: Shape, functions: &[(&str, Body)]) -> Vec<u8> {
    let mut types = TypeSection::new();
    types.ty().function([ValType::I64], [ValType::I64]);
    types.ty().function([], []);
    let (mut declared, mut exports) = (FunctionSection::new(), ExportSection::new());
    let (mut code, mut names) = (CodeSection::new(), NameMap::new());
    for (index, (name, body)) in (IMPORTED + 1..).zip(functions) {
        let mut function = Function::new([]);
        body(&mut function.instructions());
        function.instructions().end();
        declared.function(UNARY);
        code.function(&function);
        names.append(index, name);
        // Falling numbers, since neither a sorted map nor a script's object keeps their order.
        for _ in 0..shape.exports_each {
            exports.export(&(999_999 - exports.len()).to_string(), ExportKind::Func, index);
        }
    }
    let mut module = Module::new();
    module.section(&types).section(&imports(shape)).section(&declared);
    if shape.has_global {
        module.section(GlobalSection::new().global(STACK_POINTER, &ConstExpr::i64_const(0)));
    }
    let mut name_section = NameSection::new();
    name_section.functions(&names);
    module.section(&exports).section(&code).section(&name_section);
    module.finish()
}

fn imports(Shape { maximum_pages, import: (module, name, ty), .. }: Shape) -> ImportSection {
    let memory = MemoryType {
        minimum: 0,
        maximum: Some(maximum_pages),
        memory64: true,
        shared: true,
        page_size_log2: None,
    };
    let table = TableType {
        element_type: RefType::FUNCREF,
        table64: true,
        minimum: 0,
        maximum: None,
        shared: false,
    };
    let mut imports = ImportSection::new();
    imports.import("env", "memory", memory).import("env", "__indirect_function_table", table);
    imports.import("env", "__stack_pointer", STACK_POINTER);
    imports.import(module, name, EntityType::Function(ty));
    imports
}
