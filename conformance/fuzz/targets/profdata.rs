#![no_main]

sampleprof_fuzz::target!(check_profdata);
