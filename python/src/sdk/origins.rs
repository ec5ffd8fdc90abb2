//! Resources and scopes, converted once and then known by identity.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use pyo3::intern;
use pyo3::prelude::*;
use spansink::otlp::{InstrumentationScope, Origin, Resource};

use super::span::get;
use super::value::Values;

/// Scopes made on the fly must not fill the memory.
const MAX_REMEMBERED: usize = 4096;

/// By the addresses of a resource and a scope. The objects are kept so that none is reused.
type Known = HashMap<[usize; 2], (Arc<Origin>, [Py<PyAny>; 2])>;

/// No Python code runs under the lock, so neither another thread nor a fork can find it held.
#[derive(Default)]
pub struct Origins(Mutex<Known>);

impl Origins {
    pub fn of(
        &self,
        resource: &Bound<'_, PyAny>,
        scope: &Bound<'_, PyAny>,
    ) -> PyResult<Arc<Origin>> {
        let key = [resource, scope].map(|object| object.as_ptr().addr());
        if let Some((origin, _)) = self.known().get(&key) {
            return Ok(origin.clone());
        }
        let mut values = Values::default();
        let origin = Arc::new(if scope.is_none() {
            Origin {
                resource: Some(Arc::new(Resource {
                    attributes: values.pairs(&get!(resource, "attributes"))?,
                    ..Resource::default()
                })),
                resource_schema_url: values.text(&get!(resource, "schema_url"))?.into(),
                scope: Some(InstrumentationScope::default()),
                scope_schema_url: String::new(),
            }
        } else {
            let no_scope = scope.py().None().into_bound(scope.py());
            Origin {
                scope: Some(InstrumentationScope {
                    name: values.text(&get!(scope, "name"))?,
                    version: values.text(&get!(scope, "version"))?,
                    attributes: values.pairs(&get!(scope, "attributes"))?,
                    dropped_attributes_count: 0,
                }),
                scope_schema_url: values.text(&get!(scope, "schema_url"))?,
                ..Origin::clone(&*self.of(resource, &no_scope)?)
            }
        });
        let objects = [resource, scope].map(|object| object.clone().unbind());
        let mut known = self.known();
        let forgotten = (known.len() == MAX_REMEMBERED).then(|| mem::take(&mut *known));
        known.insert(key, (origin.clone(), objects));
        drop(known);
        drop(forgotten);
        Ok(origin)
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
