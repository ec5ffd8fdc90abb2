//! Waiting for a flush without blocking the event loop.

use std::time::Duration;

use napi::bindgen_prelude::AsyncTask;
use napi::{Env, Task};
use napi_derive::napi;

use crate::error::{Result, rejection, thrown};

/// A flush under way.
#[napi]
pub struct Flush(Option<spansink::Flush>);

impl From<spansink::Flush> for Flush {
    fn from(flush: spansink::Flush) -> Self {
        Self(Some(flush))
    }
}

#[napi]
impl Flush {
    /// Gives the outcome at once if there is one, and otherwise a promise of it.
    #[napi(catch_unwind)]
    pub fn wait(&mut self) -> Result<Option<AsyncTask<Wait>>> {
        let mut flush = self.0.take().expect("a flush is waited for once");
        match flush.wait_timeout(Duration::ZERO) {
            Some(outcome) => outcome.map(|()| None).map_err(thrown),
            None => Ok(Some(AsyncTask::new(Wait(Some(flush))))),
        }
    }
}

pub struct Wait(Option<spansink::Flush>);

impl Task for Wait {
    type Output = spansink::Result<()>;
    type JsValue = ();

    fn compute(&mut self) -> napi::Result<Self::Output> {
        Ok(self.0.take().map_or(Ok(()), spansink::Flush::wait))
    }

    fn resolve(&mut self, env: Env, outcome: Self::Output) -> napi::Result<()> {
        outcome.map_err(|error| rejection(env, error))
    }
}
