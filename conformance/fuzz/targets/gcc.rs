#![no_main]

sampleprof_fuzz::target!(gcc);
