//! End-to-end tests of the reporting commands `show`, `overlap`, `top` and `diff`.

mod against_llvm;
mod diff;
mod json;
mod memory;
mod overlap;
mod show;
mod terminal;
mod top;

use sampleprof_conformance::TestDirectory;

const PLAIN: &str = "\
serve:1000:10
 1: 100
 2: 400 parse:300 reply:100
 3: lookup:500
  1: 200
  2.1: 300
parse:600:300
 1: 300
 65520: 300
exit:1:1
 1: 1
";

const CONTEXTS: &str = "\
[serve]:100:1
 1: 60
 2: 40 parse:40
[serve:2 @ parse]:80:40
 1: 80
[batch:3.1 @ parse]:20:10
 1: 20
";

/// Creates a test directory with `profile` as `in.txt`, as `in.prof` and, hashed, as `md5.prof`.
#[track_caller]
fn create_profile_files(profile: &str) -> TestDirectory {
    let dir = TestDirectory::new();
    dir.write("in.txt", profile);
    dir.sampleprof("merge in.txt -o in.prof").assert_success();
    dir.sampleprof("merge in.txt --use-md5 -o md5.prof").assert_success();
    dir
}
