//! The stack that a program starts with: arguments, environment and auxiliary vector.

use zerocopy::IntoBytes;

use super::{Image, Invocation};
use crate::Errno;
use crate::errno::{Result, ensure};
use crate::kernel::System;
use crate::memory::{
    Address, AddressSpace, PAGE_SIZE, Placement, Protection, Request, STACK_BASE, STACK_SIZE,
};

/// The most that arguments and environment may take, their pointers included.
pub const ARGUMENT_SPACE: usize = STACK_SIZE as usize / 4;

/// The keys of the auxiliary vector. There is no vDSO, so clocks are read through syscalls.
#[derive(Clone, Copy)]
pub enum Auxiliary {
    End = 0,
    ProgramHeaders = 3,
    ProgramHeaderSize = 4,
    ProgramHeaderCount = 5,
    PageSize = 6,
    InterpreterBase = 7,
    Flags = 8,
    Entry = 9,
    Uid = 11,
    EffectiveUid = 12,
    Gid = 13,
    EffectiveGid = 14,
    Platform = 15,
    Capabilities = 16,
    ClockTicks = 17,
    Secure = 23,
    Random = 25,
    FileName = 31,
}

/// CPUID's `edx` for the x86-64 baseline: FPU, TSC, CX8, CMOV, MMX, FXSR, SSE and SSE2.
const CAPABILITIES: u64 = 0x0780_8111;

pub fn build(
    system: &System,
    space: &AddressSpace,
    invocation: &Invocation,
    of_program: &[(Auxiliary, u64)],
) -> Result<Image> {
    let Invocation { path, arguments, environment } = invocation;
    let needed: usize = arguments.iter().chain(environment).map(|it| it.len() + 9).sum();
    ensure(needed + path.len() <= ARGUMENT_SPACE, Errno::E2BIG)?;
    let placement = Placement::Near(Address(STACK_BASE));
    let stack = Request::anonymous(placement, STACK_SIZE, Protection::READ_WRITE);
    let base = space.map(Request { label: "[stack]", ..stack })?;

    let mut top = base.0 + STACK_SIZE - 8;
    let mut push = |bytes: &[u8]| {
        top -= bytes.len() as u64;
        space.write(Address(top), bytes).map(|()| top)
    };
    let (argument_block, environment_block) = (terminated(arguments), terminated(environment));
    let mut random = [0; 16];
    system.fill_random(&mut random);
    let file_name = push(&[path, &[0][..]].concat())?;
    let environment_start = push(&environment_block)?;
    let arguments_start = push(&argument_block)?;
    let (uid, gid) = (system.config.uid.into(), system.config.gid.into());
    let common = [
        (Auxiliary::PageSize, PAGE_SIZE),
        (Auxiliary::Flags, 0),
        (Auxiliary::Uid, uid),
        (Auxiliary::EffectiveUid, uid),
        (Auxiliary::Gid, gid),
        (Auxiliary::EffectiveGid, gid),
        (Auxiliary::Platform, push(b"x86_64\0")?),
        (Auxiliary::Capabilities, CAPABILITIES),
        (Auxiliary::ClockTicks, 100),
        (Auxiliary::Secure, 0),
        (Auxiliary::Random, push(&random)?),
        (Auxiliary::FileName, file_name),
        (Auxiliary::End, 0),
    ];
    let pairs = of_program.iter().chain(&common);
    let auxiliary: Vec<u64> = pairs.flat_map(|(key, value)| [*key as u64, *value]).collect();

    let mut words = vec![arguments.len() as u64];
    for (mut address, strings) in [(arguments_start, arguments), (environment_start, environment)] {
        for string in strings {
            words.push(address);
            address += string.len() as u64 + 1;
        }
        words.push(0);
    }
    words.extend(&auxiliary);
    let stack_pointer = Address((top - words.as_bytes().len() as u64) & !15);
    space.write(stack_pointer, words.as_bytes())?;
    Ok(Image {
        executable: Vec::new(),
        command_line: argument_block,
        environment: environment_block,
        auxiliary_vector: auxiliary.as_bytes().to_vec(),
        stack_pointer,
    })
}

fn terminated(strings: &[Vec<u8>]) -> Vec<u8> {
    strings.iter().flat_map(|string| string.iter().copied().chain([0])).collect()
}
