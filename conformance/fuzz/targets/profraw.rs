#![no_main]

sampleprof_fuzz::target!(profraw);
