#![no_main]

sampleprof_fuzz::target!(spec);
