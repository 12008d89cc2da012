//! Lets a handler be an ordinary function with typed arguments and a typed result.

use crate::errno::{Result, ensure};
use crate::file::Fd;
use crate::fs::LONGEST_PATH;
use crate::memory::{Address, Ptr};
use crate::{Cpu, Diversion, Errno, Task};

pub struct Call<'a> {
    pub task: &'a Task,
    /// Absent when a provider calls.
    pub cpu: Option<&'a mut dyn Cpu>,
    pub arguments: [u64; 6],
}

#[derive(Clone, Copy)]
pub enum Outcome {
    Value(u64),
    Diverted(Diversion),
}

/// The address of a path.
#[derive(Clone, Copy)]
pub struct Path(pub Address);

impl Path {
    pub fn read(self, task: &Task) -> Result<Vec<u8>> {
        let path = self.0.read_string(task, LONGEST_PATH)?;
        ensure(path.len() < LONGEST_PATH, Errno::ENAMETOOLONG).map(|()| path)
    }
}

/// A type that a register can be taken as.
pub trait Argument {
    fn from_register(register: u64) -> Self;

    fn describe(_task: &Task, register: u64) -> String {
        describe_number(register)
    }
}

pub fn describe_number(number: u64) -> String {
    if (number as i64).unsigned_abs() < 1 << 16 {
        (number as i64).to_string()
    } else {
        format!("{number:#x}")
    }
}

macro_rules! integer_arguments {
    ($($integer:ty),*) => {$(
        impl Argument for $integer {
            fn from_register(register: u64) -> Self {
                register as Self
            }

            fn describe(_: &Task, register: u64) -> String {
                describe_number(register as Self as u64)
            }
        }

        impl From<$integer> for Outcome {
            fn from(value: $integer) -> Self {
                Self::Value(value as u64)
            }
        }
    )*};
}

integer_arguments!(i32, u32, i64, u64, usize);

impl Argument for Address {
    fn from_register(register: u64) -> Self {
        Self(register)
    }
}

impl<T> Argument for Ptr<T> {
    fn from_register(register: u64) -> Self {
        Address(register).cast()
    }
}

impl Argument for Fd {
    fn from_register(register: u64) -> Self {
        Self(register as i32)
    }

    fn describe(task: &Task, register: u64) -> String {
        match Self::from_register(register) {
            Self::CWD => "AT_FDCWD".into(),
            _ => i32::describe(task, register),
        }
    }
}

impl Argument for Path {
    fn from_register(register: u64) -> Self {
        Self(Address(register))
    }

    fn describe(task: &Task, register: u64) -> String {
        match Self::from_register(register).read(task) {
            Ok(path) => format!("\"{}\"", path.escape_ascii()),
            Err(_) => describe_number(register),
        }
    }
}

impl From<()> for Outcome {
    fn from((): ()) -> Self {
        Self::Value(0)
    }
}

impl From<Address> for Outcome {
    fn from(address: Address) -> Self {
        Self::Value(address.0)
    }
}

impl From<Fd> for Outcome {
    fn from(fd: Fd) -> Self {
        fd.0.into()
    }
}

impl From<Diversion> for Outcome {
    fn from(diversion: Diversion) -> Self {
        Self::Diverted(diversion)
    }
}

/// A function of a task, perhaps its registers, and up to six [`Argument`]s.
/// `Shape` only keeps the implementations apart.
pub trait Handler<Shape> {
    fn run(self, call: Call) -> Result<Outcome>;
    fn describe(self, task: &Task, arguments: [u64; 6]) -> Vec<String>;
}

pub struct WithRegisters;

macro_rules! handlers {
    ($($argument:ident $index:literal),*) => {
        impl<F, R: Into<Outcome>, $($argument: Argument),*> Handler<fn($($argument),*)> for F
        where
            F: Fn(&Task, $($argument),*) -> Result<R>,
        {
            fn run(self, call: Call) -> Result<Outcome> {
                self(call.task, $($argument::from_register(call.arguments[$index])),*).map(R::into)
            }

            fn describe(self, _task: &Task, _arguments: [u64; 6]) -> Vec<String> {
                vec![$($argument::describe(_task, _arguments[$index])),*]
            }
        }

        impl<F, R: Into<Outcome>, $($argument: Argument),*>
            Handler<(WithRegisters, fn($($argument),*))> for F
        where
            F: Fn(&Task, &mut dyn Cpu, $($argument),*) -> Result<R>,
        {
            fn run(self, call: Call) -> Result<Outcome> {
                let cpu = call.cpu.ok_or(Errno::ENOSYS)?;
                self(call.task, cpu, $($argument::from_register(call.arguments[$index])),*)
                    .map(R::into)
            }

            fn describe(self, _task: &Task, _arguments: [u64; 6]) -> Vec<String> {
                vec![$($argument::describe(_task, _arguments[$index])),*]
            }
        }
    };
}

handlers!();
handlers!(A 0);
handlers!(A 0, B 1);
handlers!(A 0, B 1, C 2);
handlers!(A 0, B 1, C 2, D 3);
handlers!(A 0, B 1, C 2, D 3, E 4);
handlers!(A 0, B 1, C 2, D 3, E 4, G 5);

pub fn succeed(_: &Task) -> Result<()> {
    Ok(())
}

pub fn not_implemented(_: &Task) -> Result<()> {
    Err(Errno::ENOSYS)
}

pub fn not_permitted(_: &Task) -> Result<()> {
    Err(Errno::EPERM)
}

pub fn not_supported(_: &Task) -> Result<()> {
    Err(Errno::EOPNOTSUPP)
}
