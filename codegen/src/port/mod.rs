//! Code shared by the back ends that print the [programs](sampleprof_spec::program) of a spec.

pub(crate) mod context;
pub(crate) mod functions;
pub(crate) mod lazy;
pub(crate) mod names;
pub(crate) mod schema;
pub(crate) mod text;
