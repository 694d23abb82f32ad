//! I/O failures are reported, keep the old output, and leave no temporary file.

use std::fs::{self, Permissions};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, chown, symlink};

use rustix::fs::{XattrFlags, getxattr, setxattr};
use sampleprof_conformance::{CommandOutput, TestCommand, TestDirectory, prerequisites};

use crate::SMALL;

/// Commands whose output exceeds the capacity of a pipe or a buffer.
const LARGE_OUTPUT_COMMANDS: [&str; 6] = [
    "merge large",
    "merge --text large",
    "show large",
    "show --json large",
    "top --json -n 5000 large",
    "inspect binary",
];

/// Creates the profiles `in`, `large` and `binary`, and the old output `d/out`.
fn create_test_directory() -> TestDirectory {
    let dir = TestDirectory::new();
    let large = (0..1000).map(|n| format!("f{n:0200}:{n}:1\n 1: {n}\n"));
    dir.write("in", SMALL).write("d/out", "old");
    dir.write("large", large.collect::<String>());
    dir.sampleprof("merge large -o binary").assert_success();
    set_mode(&dir, "d/out", 0o640);
    dir
}

fn set_mode(dir: &TestDirectory, name: &str, mode: u32) {
    fs::set_permissions(dir.path(name), Permissions::from_mode(mode)).unwrap();
}

fn get_mode(dir: &TestDirectory, name: &str) -> u32 {
    dir.path(name).metadata().unwrap().mode() & 0o7777
}

fn is_root(dir: &TestDirectory) -> bool {
    dir.path("").metadata().unwrap().uid() == 0
}

#[track_caller]
fn assert_output_unchanged(dir: &TestDirectory) {
    assert_eq!(dir.read_text("d/out"), "old");
    assert_eq!(dir.path("d").read_dir().unwrap().count(), 1, "a temporary file remains in d");
}

/// Builds the command for a shell script in which `$0` is `sampleprof`.
fn build_script(dir: &TestDirectory, script: &str) -> TestCommand {
    let program = env!("CARGO_BIN_EXE_sampleprof-under-test");
    dir.command("sh", "-c").args([script, program])
}

#[test]
fn partial_write_leaves_output_unchanged() {
    let dir = create_test_directory();
    for command in LARGE_OUTPUT_COMMANDS {
        let limited = format!("trap '' XFSZ; ulimit -f 64; exec \"$0\" {command} -o d/out");
        build_script(&dir, &limited)
            .assert_failure()
            .assert_stderr_contains("d/out: File too large");
        assert_output_unchanged(&dir);
        assert_eq!(get_mode(&dir, "d/out"), 0o640);
    }
}

#[test]
fn full_disk_is_reported() {
    let dir = create_test_directory();
    for command in LARGE_OUTPUT_COMMANDS.into_iter().chain(["merge in", "overlap in in"]) {
        for output in ["-o /dev/full", "> /dev/full"] {
            let full = build_script(&dir, &format!("\"$0\" {command} {output}"));
            full.assert_failure().assert_stderr_contains("No space left");
        }
    }
    build_script(&dir, "\"$0\" diff in large > /dev/full").assert_exit_code(2);
}

/// The kernel kills a process that exceeds its file size limit in the middle of a write.
#[test]
fn kill_during_write_leaves_output_unchanged() {
    let dir = create_test_directory();
    let tmpfile_flags = rustix::fs::OFlags::TMPFILE | rustix::fs::OFlags::WRONLY;
    let has_unnamed_files = rustix::fs::open(dir.path("d"), tmpfile_flags, 0o600.into()).is_ok();
    for command in LARGE_OUTPUT_COMMANDS {
        for output in ["d/out", "d/new"] {
            let limited = format!("ulimit -c 0; ulimit -f 64; exec \"$0\" {command} -o {output}");
            assert_eq!(build_script(&dir, &limited).run().exit_code, None);
        }
        assert_eq!(dir.read_text("d/out"), "old");
        assert!(!dir.path("d/new").exists());
        if has_unnamed_files {
            assert_output_unchanged(&dir);
        }
    }
}

#[test]
fn read_only_file_or_directory_is_rejected() {
    let dir = create_test_directory();
    let merge = "\"$0\" merge in -o d/out";
    let merge = if !is_root(&dir) {
        merge.to_owned()
    } else if prerequisites::find_tool("setpriv").is_some() {
        format!("setpriv --bounding-set=-dac_override --inh-caps=-all {merge}")
    } else {
        return;
    };
    set_mode(&dir, "d", 0o555);
    let outcome = build_script(&dir, &merge).assert_failure();
    outcome.assert_stderr_contains(
        "d/out: cannot create a temporary file in its directory: Permission denied",
    );
    set_mode(&dir, "d", 0o755);
    set_mode(&dir, "d/out", 0o444);
    build_script(&dir, &merge).assert_failure().assert_stderr_contains("d/out: Permission denied");
    assert_output_unchanged(&dir);
}

#[test]
fn output_keeps_permissions_and_owner() {
    let dir = create_test_directory();
    if is_root(&dir) {
        chown(dir.path("d/out"), Some(1234), Some(5678)).unwrap();
    }
    let owner = || (dir.path("d/out").metadata()).map(|file| (file.uid(), file.gid()));
    let before = owner().unwrap();
    let commands = "umask 002; \"$0\" merge --text in -o d/out && \"$0\" merge in -o d/new";
    build_script(&dir, commands).assert_success();
    assert_eq!(dir.read_text("d/out"), SMALL);
    assert_eq!((get_mode(&dir, "d/out"), get_mode(&dir, "d/new")), (0o640, 0o664));
    assert_eq!(owner().unwrap(), before);
}

#[test]
fn symlink_is_followed_and_preserved() {
    let dir = create_test_directory();
    let merge = |output| dir.sampleprof("merge --text in -o").arg(output);
    for (link, target) in
        [("d/near", "out"), ("far", "d/near"), ("dangling", "d/new"), ("cycle", "cycle")]
    {
        symlink(target, dir.path(link)).unwrap();
    }
    for (link, file) in [("far", "d/out"), ("dangling", "d/new")] {
        merge(link).assert_success();
        assert!(dir.path(link).is_symlink());
        assert_eq!(dir.read_text(file), SMALL);
    }
    merge("cycle").assert_failure().assert_stderr_contains("cycle: too many levels");
    merge("d").assert_failure().assert_stderr_contains("d: Is a directory");
}

/// Build systems use `/proc/self/cwd`, and containers use `/proc/PID/root`.
#[test]
fn regular_file_under_proc_is_replaced() {
    let dir = create_test_directory();
    for name in ["d/out", "d/new"] {
        let merge = format!("merge --text in -o /proc/self/cwd/{name}");
        dir.sampleprof(&merge).assert_success();
        assert_eq!(dir.read_text(name), SMALL);
    }
}

#[test]
fn pipe_device_and_descriptor_are_not_replaced() {
    let dir = create_test_directory();
    let piped = "mkfifo pipe; cat pipe > received & \"$0\" merge --text in -o pipe && wait";
    build_script(&dir, piped).assert_success();
    assert_eq!(dir.read_text("received"), SMALL);
    assert!(dir.path("pipe").metadata().unwrap().file_type().is_fifo());

    let unread = build_script(&dir, ": < pipe & exec \"$0\" merge large -o pipe");
    unread.assert_failure().assert_stderr_contains("pipe: Broken pipe");
    for output in ["/dev/stdout >> received", "/dev/fd/3 3>> received", "/dev/null"] {
        build_script(&dir, &format!("\"$0\" merge --text in -o {output}")).assert_success();
    }
    assert_eq!(dir.read_text("received"), SMALL.repeat(3));
}

#[test]
fn report_never_replaces_its_input() {
    let dir = create_test_directory();
    let before = dir.read("binary");
    symlink("binary", dir.path("link")).unwrap();
    for command in ["show", "top", "check", "summary", "inspect", "overlap in", "report"] {
        for files in ["binary -o ./binary", "binary -o link", "- -o binary < binary"] {
            let report = build_script(&dir, &format!("\"$0\" {command} {files}"));
            report.assert_failure().assert_stderr_contains("is an input");
        }
    }
    fs::hard_link(dir.path("binary"), dir.path("hard_link")).unwrap();
    dir.sampleprof("show binary -o hard_link").assert_success();
    assert!(dir.read("binary") == before);
}

#[test]
fn closed_or_full_streams_do_not_change_exit_status() {
    let dir = create_test_directory();
    for (command, status) in [
        ("merge --sparse in -o d/out", 0),
        ("merge absent", 1),
        ("merge --no-such-flag", 1),
        ("diff in large", 1),
        ("diff in absent", 2),
        ("--help", 0),
    ] {
        for streams in ["<&- >&- 2>&-", "2> /dev/full"] {
            build_script(&dir, &format!("\"$0\" {command} {streams}")).assert_exit_code(status);
        }
    }
    for command in LARGE_OUTPUT_COMMANDS {
        let closed_pipe = format!("(\"$0\" {command}; echo $? > status) | true");
        build_script(&dir, &closed_pipe).assert_success().assert_stderr_empty();
        assert_eq!(dir.read_text("status"), "0\n");
    }
}

#[test]
fn descriptor_is_truncated_unless_opened_for_append() {
    let dir = create_test_directory();
    for output in ["/dev/fd/3 3", "/proc/self/fd/3 3", "/dev/stdout 1"] {
        let old_text = "longer than the profile that replaces it\n";
        for (operator, prefix) in [("<>", ""), (">>", old_text)] {
            dir.write("d/out", old_text);
            let merge = format!("\"$0\" merge --text in -o {output}{operator} d/out");
            build_script(&dir, &merge).assert_success();
            assert_eq!(dir.read_text("d/out"), format!("{prefix}{SMALL}"), "{merge}");
        }
    }
    let closed = build_script(&dir, "\"$0\" merge in -o /dev/fd/3 3>&-");
    closed.assert_failure().assert_stderr_contains("/dev/fd/3: No such file");
}

#[test]
fn descriptor_may_refer_to_input() {
    let dir = create_test_directory();
    let expected = dir.read("binary");
    build_script(&dir, "\"$0\" merge binary -o /dev/fd/3 3<> binary").assert_success();
    assert!(dir.read("binary") == expected);
}

#[test]
fn partial_write_to_descriptor_leaves_file_unchanged() {
    let dir = create_test_directory();
    let merge = "trap '' XFSZ; ulimit -f 64; exec \"$0\" merge";
    for operator in ["<>", ">>"] {
        let limited = format!("{merge} large -o /dev/fd/3 3{operator} d/out");
        build_script(&dir, &limited).assert_failure().assert_stderr_contains("File too large");
        assert_output_unchanged(&dir);
    }
    // The profile fits in the limit of 64 blocks of 512 bytes, but not after the old content.
    let old_bytes = vec![b'#'; 64 * 512 - 5];
    dir.write("d/out", &old_bytes);
    let append = format!("{merge} --text in -o /dev/fd/3 3>> d/out");
    build_script(&dir, &append).assert_failure().assert_stderr_contains("File too large");
    assert!(dir.read("d/out") == old_bytes);
}

/// Runs `merge` under `strace`, which writes the system calls of the main thread to `trace`.
fn build_traced_merge(dir: &TestDirectory, strace_flags: &str, output: &str) -> TestCommand {
    let merge = format!("strace -y -o trace {strace_flags} \"$0\" merge --text in -o {output}");
    build_script(dir, &merge)
}

#[test]
fn only_replacement_is_synced_before_rename() {
    let Some(_) = prerequisites::find_tool("strace") else {
        return;
    };
    let dir = create_test_directory();
    for (output, expected) in [("d/out", &["fsync", "rename"][..]), ("d/new", &["rename"])] {
        build_traced_merge(&dir, "-qq -e trace=fsync,/^rename", output).assert_success();
        let trace = dir.read_text("trace");
        let calls = trace.lines().map(|line| line[..6].trim_end_matches('('));
        assert_eq!(Vec::from_iter(calls), expected, "{trace}");
        assert!(trace.contains("d/.unfinished-"), "{trace}");
    }
}

#[test]
fn sync_error_leaves_output_unchanged() {
    let Some(_) = prerequisites::find_tool("strace") else {
        return;
    };
    let dir = create_test_directory();
    for output in ["d/out", "/dev/fd/3 3<> d/out", "/dev/fd/3 3>> d/out"] {
        let merge = build_traced_merge(&dir, "-e inject=fsync:error=ENOSPC", output);
        merge.assert_failure().assert_stderr_contains("No space left");
        assert_output_unchanged(&dir);
    }
}

#[test]
fn close_error_leaves_output_unchanged() {
    let Some(_) = prerequisites::find_tool("strace") else {
        return;
    };
    for output in ["d/out", "d/new"] {
        let dir = create_test_directory();
        build_traced_merge(&dir, "-e trace=close,/^rename", output).assert_success();
        // The output is the last file that is closed before the rename.
        let trace = dir.read_text("trace");
        let close_count = trace.lines().take_while(|line| line.starts_with("close")).count();

        let dir = create_test_directory();
        let injection = format!("-e inject=close:error=EDQUOT:when={close_count}");
        let merge = build_traced_merge(&dir, &injection, output);
        merge.assert_failure().assert_stderr_contains(&format!("{output}: Disk quota exceeded"));
        assert_output_unchanged(&dir);
    }
}

const ACCESS_ACL: &str = "system.posix_acl_access";

/// Encodes `user::rw-,user:UID:rw-,group::---,mask::rw-,other::---` as Linux stores it.
fn encode_acl(uid: u32) -> Vec<u8> {
    let entries = [(1, 6, !0), (2, 6, uid), (4, 0, !0), (0x10, 6, !0), (0x20, 0, !0)];
    let words = entries.map(|(tag, permissions, id)| [tag | permissions << 16, id]);
    let version = [2].iter();
    version.chain(words.as_flattened()).flat_map(|word: &u32| word.to_le_bytes()).collect()
}

fn set_attribute(dir: &TestDirectory, file: &str, name: &str, value: &[u8]) -> Option<()> {
    let result = setxattr(dir.path(file), name, value, XattrFlags::empty());
    result
        .map_or_else(|error| prerequisites::skip_test(&format!("cannot set {name}: {error}")), Some)
}

fn get_attribute(dir: &TestDirectory, file: &str, name: &str) -> Option<Vec<u8>> {
    let mut value = [0; 256];
    let length = getxattr(dir.path(file), name, &mut value[..]).ok()?;
    Some(value[..length].to_vec())
}

#[test]
fn output_keeps_acl_and_extended_attributes() {
    let dir = create_test_directory();
    let attributes = [(ACCESS_ACL, encode_acl(1234)), ("user.origin", b"fleet".to_vec())];
    for (name, value) in &attributes {
        let Some(()) = set_attribute(&dir, "d/out", name, value) else {
            return;
        };
    }
    let get_inode = || dir.path("d/out").metadata().unwrap().ino();
    let old_inode = get_inode();
    dir.sampleprof("merge in -o d/out").assert_success();
    assert_ne!(get_inode(), old_inode, "the replacement was not atomic");
    assert_eq!(get_mode(&dir, "d/out"), 0o660);
    for (name, value) in attributes {
        assert_eq!(get_attribute(&dir, "d/out", name), Some(value));
    }
}

#[test]
fn only_new_output_inherits_default_acl() {
    let dir = create_test_directory();
    let acl = encode_acl(1234);
    let Some(()) = set_attribute(&dir, "d", "system.posix_acl_default", &acl) else {
        return;
    };
    for (output, expected, mode) in [("d/out", None, 0o640), ("d/new", Some(acl), 0o660)] {
        dir.sampleprof("merge in -o").arg(output).assert_success();
        assert_eq!(get_attribute(&dir, output, ACCESS_ACL), expected);
        assert_eq!(get_mode(&dir, output), mode);
    }
}

#[test]
fn output_is_overwritten_in_place_if_acl_cannot_be_copied() {
    let Some(_) = prerequisites::find_tool("strace") else {
        return;
    };
    let dir = create_test_directory();
    let acl = encode_acl(1234);
    let Some(()) = set_attribute(&dir, "d/out", ACCESS_ACL, &acl) else {
        return;
    };
    build_traced_merge(&dir, "-e inject=fsetxattr:error=EINVAL", "d/out").assert_success();
    assert_eq!(dir.read_text("d/out"), SMALL);
    assert_eq!(get_attribute(&dir, "d/out", ACCESS_ACL), Some(acl));
}

/// Runs `script` in a private mount namespace. Skips the test if the system permits none.
fn run_with_private_mounts(dir: &TestDirectory, script: &str) -> Option<CommandOutput> {
    let unshare = prerequisites::find_tool("unshare")?;
    let build_command = || dir.command(&unshare, "--map-root-user --mount sh -ec");
    if build_command().arg("mount --bind d d").run().exit_code != Some(0) {
        return prerequisites::skip_test("mount namespaces are not permitted");
    }
    let program = env!("CARGO_BIN_EXE_sampleprof-under-test");
    Some(build_command().args([script, program]).assert_success())
}

#[test]
fn bind_mounted_output_is_overwritten() {
    for setup in ["true", "mount --bind -o ro d d"] {
        let dir = create_test_directory();
        dir.write("mounted", "longer than the profile that replaces it");
        let script =
            format!("{setup}; mount --bind mounted d/out; \"$0\" merge --text in -o d/out");
        let Some(_) = run_with_private_mounts(&dir, &script) else {
            return;
        };
        assert_eq!(dir.read_text("mounted"), SMALL);
        assert_output_unchanged(&dir);
    }
}

#[test]
fn bind_mounted_output_is_restored_when_its_disk_is_full() {
    let dir = create_test_directory();
    let script = "mkdir small; mount -t tmpfs -o size=64k none small; echo old > small/out
        mount --bind small/out d/out
        \"$0\" merge large -o d/out || echo \"status $?\"; cat d/out";
    let Some(output) = run_with_private_mounts(&dir, script) else {
        return;
    };
    assert_eq!(
        output.assert_stderr_contains("d/out: No space left").stdout_text(),
        "status 1\nold\n"
    );
    assert_output_unchanged(&dir);
}

/// A job that retries after status 1 must not scale the profile twice.
#[test]
fn edit_succeeds_if_only_its_report_cannot_be_printed() {
    let dir = create_test_directory();
    for flag in ["", "--json"] {
        dir.write("d/out", SMALL);
        let edit = format!("\"$0\" edit d/out --scale=2 {flag} -o d/out > /dev/full");
        let output = build_script(&dir, &edit).assert_success();
        output.assert_stderr_contains("printing the report failed: No space left");
        assert_eq!(dir.read_text("d/out"), "main:60:2\n 1: 60\n");
    }
}
