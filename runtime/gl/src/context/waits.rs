//! Fences and query objects. A seeded run must not see how far the driver has got, so there
//! whatever is asked about is first waited for.

use super::Run;
use crate::Function::*;
use crate::backend::Argument;
use crate::call::{Call, OUT_OF_MEMORY, Result, require};
use crate::enums::*;
use crate::{Kind, names};

const A_MINUTE: u64 = 60_000_000_000;

impl Run<'_> {
    pub fn fence(&mut self, call: Call) -> Result<u64> {
        require((self.shared.syncs.len() as u64) < names::MOST, OUT_OF_MEMORY)?;
        let driver = self.forward(call)?;
        if driver == 0 {
            return Ok(0);
        }
        // A thread that waits for it keeps this one from flushing later.
        self.call(Flush, []);
        self.shared.syncs_made += 1;
        self.shared.syncs.insert(self.shared.syncs_made, driver);
        Ok(self.shared.syncs_made)
    }

    pub fn delete_sync(&mut self, call: Call) -> Result<u64> {
        self.forward(call)?;
        self.shared.syncs.remove(&call.words[0]);
        Ok(0)
    }

    pub fn wait(&mut self, call: Call) -> Result<u64> {
        let sync = call.get("sync").map(|sync| self.shared.syncs.get(&sync).copied());
        if let Some(Some(driver)) = sync.filter(|_| self.guest.task.is_seeded()) {
            self.call(ClientWaitSync, [driver, 0, A_MINUTE]);
        }
        let result = self.forward(call)?;
        self.download().map(|()| result)
    }

    pub fn start_query(&mut self, call: Call) -> Result<u64> {
        self.forward(call)?;
        let (name, task) = (call.uint("id"), self.guest.task);
        // No time passes for the guest while the driver works, but it may divide by this.
        match call.uint("target") {
            GL_TIME_ELAPSED if task.is_seeded() => self.state.timers.insert(name, 1),
            GL_TIMESTAMP if task.is_seeded() => {
                self.state.timers.insert(name, task.timestamp_counter())
            }
            _ => None,
        };
        Ok(0)
    }

    pub fn get_query(&mut self, call: Call) -> Result {
        let (name, what) = (call.first(), call.uint("pname"));
        if self.has_buffer(GL_QUERY_BUFFER)? {
            return self.forward_with(call, Some(Argument::Value(call.last()))).map(drop);
        }
        let driver = self.state.names.driver(Kind::Query, name);
        if let Some(driver) =
            driver.filter(|_| self.guest.task.is_seeded() && what != GL_QUERY_TARGET)
        {
            let values = [driver.into(), GL_QUERY_RESULT.into()];
            self.call_with(GetQueryObjectuiv, &values, Argument::Answer(Vec::new()));
        }
        match (self.state.timers.get(&name), what) {
            (Some(&time), GL_QUERY_RESULT | GL_QUERY_RESULT_NO_WAIT) => self.answer(call, time),
            _ => self.forward(call).map(drop),
        }
    }
}
