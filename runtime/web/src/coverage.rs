//! What a run had to compile for itself.

use gex_kernel::Kernel;
use gex_machine::AheadOfTime;
use std::collections::BTreeSet;
use std::fmt;

pub struct Coverage {
    /// The x86 functions, by file and offset, or by address.
    pub functions: BTreeSet<String>,
    /// There are none unless some were compiled ahead of time.
    pub methods: Option<Methods>,
}

pub struct Methods {
    /// How many were taken from those compiled ahead of time.
    linked: usize,
    compiled: Vec<String>,
}

impl Coverage {
    /// Its name in a run's folder, and in a site.
    pub const FILE: &str = "coverage.txt";

    /// The name of a function that is in no file.
    pub fn generated(address: u64) -> String {
        format!("generated code at {address:#x}")
    }
}

impl Methods {
    /// What Mono has noted in a run that has ended.
    pub fn of_run(kernel: &Kernel) -> Self {
        let log = kernel.read_file(AheadOfTime::LOG.as_bytes()).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let noted = |verb| log.lines().filter_map(move |line| line.strip_prefix(verb));
        let mut compiled: Vec<_> = noted("compiled ").map(String::from).collect();
        compiled.sort();
        Self { linked: noted("linked ").count(), compiled }
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "x86 functions compiled at run time: {}", self.functions.len())?;
        self.functions.iter().try_for_each(|name| writeln!(f, "  {}", name.escape_debug()))?;
        let Some(Methods { linked, compiled }) = &self.methods else { return Ok(()) };
        let (count, all) = (compiled.len(), compiled.len() + linked);
        writeln!(
            f,
            "Managed methods compiled at run time: {count} of the {all} that left the interpreter"
        )?;
        compiled.iter().try_for_each(|name| writeln!(f, "  {}", name.escape_debug()))
    }
}
