#![no_main]

sampleprof_fuzz::target!(llvm);
