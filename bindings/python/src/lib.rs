//! `floeid._native`. The package's Python files give it its names, types and documentation.
//!
//! Every call that can wait lets go of the GIL first.

use std::sync::Arc;

use floeid_bindings::{Failure, Handle, events, formats};
use pyo3::prelude::*;
use pyo3::types::PyList;

#[pyclass(frozen, subclass, module = "floeid._native")]
struct Core {
    /// `None` only while it is dropped.
    handle: Option<Arc<Handle>>,
}

#[pymethods]
impl Core {
    #[new]
    fn new(py: Python<'_>, settings: &str) -> PyResult<Self> {
        waiting(py, || Handle::start(settings)).map(|handle| Self { handle: Some(handle) })
    }

    /// A new ID, larger than any that this generator has returned before.
    fn next_id(&self, py: Python<'_>) -> PyResult<u64> {
        let handle = self.handle();
        handle.next_id_at_once().map_or_else(|| waiting(py, || handle.next_id()), Ok)
    }

    /// `count` new IDs in rising order, up to a million.
    fn next_batch<'py>(&self, py: Python<'py>, count: i64) -> PyResult<Bound<'py, PyList>> {
        PyList::new(py, waiting(py, || self.handle().next_batch(count))?.map(u64::from))
    }

    /// Stops the generator for good, and gives its node back.
    fn close(&self, py: Python<'_>) -> PyResult<()> {
        waiting(py, || self.handle().close().inspect(|()| events::flush()))
    }

    /// The layout's fields and epoch, in the form that `decode` and `id_range` take.
    #[getter]
    fn layout(&self) -> String {
        self.handle().layout()
    }

    fn _status(&self, py: Python<'_>) -> PyResult<String> {
        waiting(py, || Ok(self.handle().status()))
    }
}

impl Core {
    #[inline]
    fn handle(&self) -> &Arc<Handle> {
        self.handle.as_ref().expect("a generator that is in use isn't being dropped")
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        // Releasing the node waits for the store. When the interpreter is shutting down, the field is dropped as usual.
        Python::try_attach(|py| py.detach(|| drop(self.handle.take())));
    }
}

/// Runs a call that may wait, and may claim a node, without the GIL.
fn waiting<T: Send>(py: Python<'_>, call: impl FnOnce() -> Result<T, Failure> + Send) -> PyResult<T> {
    // True once in each process. The GIL is held until there is a listener, so no two threads find it true.
    if !events::has_listener() {
        raising(py, events::listen(log))?;
        py.import("floeid._process")?.call_method0("release_at_exit")?;
    }
    raising(py, py.detach(call))
}

fn log(event: String) -> bool {
    let tell = |py: Python<'_>| {
        if let Err(error) = py.import("floeid._process").and_then(|module| module.call_method1("log", (event,))) {
            error.write_unraisable(py, None);
        }
    };
    Python::try_attach(tell).is_some()
}

fn raising<T>(py: Python<'_>, outcome: Result<T, Failure>) -> PyResult<T> {
    outcome.or_else(|failure| {
        let exception = py.import("floeid._errors")?.call_method1("from_json", (failure.to_json(),))?;
        Err(PyErr::from_value(exception))
    })
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::Core;
    use super::*;

    #[pyfunction]
    fn decode(py: Python<'_>, request: &str) -> PyResult<String> {
        raising(py, formats::decode(request))
    }

    #[pyfunction]
    fn id_range(py: Python<'_>, request: &str) -> PyResult<String> {
        raising(py, formats::id_range(request))
    }

    #[pyfunction]
    fn encode(py: Python<'_>, decimal: &str, encoding: &str) -> PyResult<String> {
        raising(py, formats::encode(decimal, encoding))
    }

    #[pyfunction]
    fn parse(py: Python<'_>, text: &str, encoding: &str) -> PyResult<u64> {
        raising(py, formats::parse(text, encoding))
    }

    #[pyfunction]
    fn layouts() -> String {
        formats::layouts()
    }

    #[pyfunction]
    fn release_all(py: Python<'_>) {
        py.detach(|| {
            floeid_bindings::release_all();
            events::flush();
        });
    }
}
