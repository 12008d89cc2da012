//! A pin as its makers ship it, unpacked where scenarios, tests and `gex-cc` find it.

use crate::Step;

pub fn step(pin: &'static str) -> Step {
    Step::new(pin, |job| job.unpack(job.name(), &job.output()))
        .pins([pin])
        .output(format!("pins/{pin}"))
}
