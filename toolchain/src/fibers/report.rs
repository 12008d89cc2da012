//! What `--fibers-report` writes.

use std::fmt::Write;
use std::iter::successors;

use anyhow::Result;

use super::analysis::Analysis;
use super::calls::Callee;
use super::module::Module;

/// `module` is what was analysed. `before` and `after` are Binaryen's output without and with fibers.
pub fn write(
    module: &Module,
    analysis: &Analysis,
    before: &Module,
    after: &Module,
) -> Result<String> {
    let size = |made: &Module, index| {
        let function = made.functions.iter().find(|function| function.origin == Some(index));
        function.map_or(0, |function| function.body.len() as i64)
    };
    let mut rows: Vec<_> = analysis
        .instrumented()
        .filter(|&function| size(before, function) > 0)
        .map(|function| (size(before, function), size(after, function), function))
        .collect();
    rows.sort_by_key(|&(before, after, _)| before - after);

    let (old, new) = (before.encode()?.len(), after.encode()?.len());
    let mut text = format!(
        "{} of {} functions are instrumented.\n\
         The module grows from {old} to {new} bytes, by {:.1}%.\n\n\
         \x20 bytes   added  function, and a way to a switch (~> is an indirect call)\n",
        rows.len(),
        before.functions.len() - before.imports.len(),
        100.0 * (new as f64 / old as f64 - 1.0),
    );
    for (before, after, function) in rows {
        writeln!(text, "{before:7} {:+7}  {}", after - before, chain(module, analysis, function)?)?;
    }
    if !analysis.left_out.is_empty() {
        text += "\nLeft out, so that a switch under them stops the run:\n";
    }
    for &function in &analysis.left_out {
        writeln!(text, "  {}", module.function(function).name)?;
    }
    Ok(text)
}

/// The calls from a function as far as libfibers, or as far as a function that the user added.
fn chain(module: &Module, analysis: &Analysis, first: u32) -> Result<String> {
    let (mut text, mut arrow) = (module.function(first).name.clone(), "->");
    let start = Callee::Direct(first);
    let steps: Vec<_> = successors(Some(start), |step| analysis.switching[step]).collect();
    for &step in &steps[1..] {
        match step {
            Callee::Indirect(_) => arrow = "~>",
            Callee::Direct(function)
                if module.function(function).name.starts_with("__gex_fiber_") =>
            {
                if function == module.hook("caught")? {
                    return Ok(text + " (has a setjmp)");
                }
            }
            Callee::Direct(function) => {
                write!(text, " {arrow} {}", module.function(function).name)?;
                arrow = "->";
            }
        }
    }
    let ends_in_switch = steps.last() == Some(&Callee::Direct(module.hook("suspend")?));
    Ok(if ends_in_switch { text } else { text + " (added)" })
}
