//! LLVM's binary formats, generated from their spec.

sampleprof_macros::spec!(llvm, owned = false);
