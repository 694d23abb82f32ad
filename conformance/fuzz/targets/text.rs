#![no_main]

sampleprof_fuzz::target!(text);
