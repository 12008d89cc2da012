//! A parker for any host whose threads can block on a condition variable.

use core::time::Duration;
use gex_kernel::Parker;
use std::sync::{Condvar, Mutex, PoisonError};

#[derive(Default)]
pub struct Parking {
    is_woken: Mutex<bool>,
    woken: Condvar,
}

impl Parker for Parking {
    fn park(&self, timeout: Option<Duration>) {
        let mut is_woken = crate::lock(&self.is_woken);
        if !*is_woken {
            is_woken = match timeout {
                None => self.woken.wait(is_woken).unwrap_or_else(PoisonError::into_inner),
                Some(timeout) => {
                    let waited = self.woken.wait_timeout(is_woken, timeout);
                    waited.unwrap_or_else(PoisonError::into_inner).0
                }
            };
        }
        *is_woken = false;
    }

    fn unpark(&self) {
        *crate::lock(&self.is_woken) = true;
        self.woken.notify_one();
    }
}
