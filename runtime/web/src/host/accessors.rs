//! Rust can address only one memory. A small module that imports both the guest's and the runtime's
//! does the rest, and is called through the runtime's function table, with no script in between.

#![expect(unsafe_code)]

use super::js;
use gex_x86::Width;
use gex_x86::abi::GROWING_MEMORY_TYPE;
use once_cell::sync::Lazy;
use std::cell::Cell;
use std::mem::transmute;
use wasm_encoder::ValType::I64;
use wasm_encoder::{
    CodeSection, ExportKind, ExportSection, Function, FunctionSection, ImportSection, Instruction,
    Instruction as I, MemArg, Module, TypeSection,
};

const GUEST: u32 = 0;
const RUNTIME: u32 = 1;

/// Positions in [`functions`]. A load or a store has one for each width up to 64 bits.
const LOAD: usize = 0;
const STORE: usize = 4;
const COMPARE_EXCHANGE: usize = 8;
const COPY_IN: usize = 9;
const COPY_OUT: usize = 10;

/// Each is one instruction, with its numbers of operands and results.
fn functions() -> [(Instruction<'static>, u32, usize); 11] {
    let at = |align| MemArg { offset: 0, align, memory_index: GUEST };
    [
        (I::I64Load8U(at(0)), 1, 1),
        (I::I64Load16U(at(0)), 1, 1),
        (I::I64Load32U(at(0)), 1, 1),
        (I::I64Load(at(0)), 1, 1),
        (I::I64Store8(at(0)), 2, 0),
        (I::I64Store16(at(0)), 2, 0),
        (I::I64Store32(at(0)), 2, 0),
        (I::I64Store(at(0)), 2, 0),
        (I::I64AtomicRmwCmpxchg(at(3)), 3, 1),
        (I::MemoryCopy { src_mem: RUNTIME, dst_mem: GUEST }, 3, 0),
        (I::MemoryCopy { src_mem: GUEST, dst_mem: RUNTIME }, 3, 0),
    ]
}

static MODULE: Lazy<Vec<u8>> = Lazy::new(|| {
    let mut imports = ImportSection::new();
    for name in ["guest", "runtime"] {
        imports.import("memories", name, GROWING_MEMORY_TYPE);
    }
    let (mut types, mut declared) = (TypeSection::new(), FunctionSection::new());
    let (mut exports, mut bodies) = (ExportSection::new(), CodeSection::new());
    for (index, (instruction, operands, results)) in (0..).zip(functions()) {
        types.ty().function(vec![I64; operands as usize], vec![I64; results]);
        declared.function(index);
        exports.export(&index.to_string(), ExportKind::Func, index);
        let mut body = Function::new([]);
        (0..operands).for_each(|operand| _ = body.instructions().local_get(operand));
        bodies.function(body.instruction(&instruction).instruction(&I::End));
    }
    let mut module = Module::new();
    module.section(&types).section(&imports).section(&declared).section(&exports).section(&bodies);
    module.finish()
});

thread_local! {
    /// The memory that this Worker used last, and where its accessors are.
    static RECENT: Cell<(u32, u32)> = const { Cell::new((0, 0)) };
}

/// One memory's accessors in this Worker's table. An address outside the memory traps.
#[derive(Clone, Copy)]
pub struct Accessors(*const ());

impl Accessors {
    /// There are none for a memory that this Worker was never given.
    #[inline]
    pub fn of(memory: u32) -> Option<Self> {
        if RECENT.get().0 != memory {
            RECENT.set((memory, js::bind_memory(memory, &js::bytes(&*MODULE))));
        }
        let first = RECENT.get().1 as usize;
        (first != 0).then(|| Self(std::ptr::with_exposed_provenance(first)))
    }

    /// Lets the browser free a memory, unless this Worker's own guest thread runs in it.
    pub fn forget(memory: u32) {
        RECENT.take();
        js::forget_memory(memory);
    }

    /// A function pointer is an index in the table, and `call_indirect` checks its type.
    fn function(self, position: usize) -> *const () {
        self.0.wrapping_byte_add(position)
    }

    #[inline]
    pub fn load(self, address: u64, width: Width) -> u64 {
        let function = self.function(LOAD + width.bytes().ilog2() as usize);
        // SAFETY: see `function`.
        (unsafe { transmute::<*const (), extern "C" fn(u64) -> u64>(function) })(address)
    }

    #[inline]
    pub fn store(self, address: u64, width: Width, value: u64) {
        let function = self.function(STORE + width.bytes().ilog2() as usize);
        // SAFETY: see `function`.
        (unsafe { transmute::<*const (), extern "C" fn(u64, u64)>(function) })(address, value)
    }

    /// Returns what the aligned word held.
    pub fn compare_exchange(self, address: u64, expected: u64, new: u64) -> u64 {
        let function = self.function(COMPARE_EXCHANGE);
        // SAFETY: see `function`.
        let function =
            unsafe { transmute::<*const (), extern "C" fn(u64, u64, u64) -> u64>(function) };
        function(address, expected, new)
    }

    pub fn write(self, address: u64, bytes: &[u8]) {
        let function = self.function(COPY_IN);
        // SAFETY: see `function`. It reads only the slice.
        let copy =
            unsafe { transmute::<*const (), extern "C" fn(u64, *const u8, usize)>(function) };
        copy(address, bytes.as_ptr(), bytes.len());
    }

    pub fn read(self, address: u64, into: &mut [u8]) {
        let function = self.function(COPY_OUT);
        // SAFETY: see `function`. It writes only the slice.
        let copy = unsafe { transmute::<*const (), extern "C" fn(*mut u8, u64, usize)>(function) };
        copy(into.as_mut_ptr(), address, into.len());
    }
}
