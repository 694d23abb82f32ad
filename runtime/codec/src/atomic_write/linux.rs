//! Unnamed files, extended attributes, mount points and descriptor flags on Linux.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use rustix::buffer::spare_capacity;
use rustix::fs::{AtFlags, CWD, Mode, OFlags, StatxAttributes, StatxFlags, XattrFlags};
use rustix::fs::{fgetxattr, flistxattr, fremovexattr, fsetxattr, linkat, open, statx};
use rustix::io::Errno;

/// Returns `None` if the file system lacks `O_TMPFILE`, or if `/proc`, which linking needs, is absent.
pub(super) fn create_unnamed_file(directory: &Path) -> Option<File> {
    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let file = File::from(open(directory, flags, Mode::from(0o666)).ok()?);
    get_descriptor_path(&file).exists().then_some(file)
}

pub(super) fn link_unnamed_file(file: &File, path: &Path) -> io::Result<()> {
    let descriptor = get_descriptor_path(file);
    Ok(linkat(CWD, descriptor, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

fn get_descriptor_path(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// Fails only if an ACL cannot be copied. A failure to copy another attribute is ignored, because
/// setting it may need privileges.
pub(super) fn copy_extended_attributes(old_file: &File, new_file: &File) -> io::Result<()> {
    /// The kernel's limit on a list of names and on a value.
    const MAX_BYTES: usize = 64 << 10;
    // The new file may have inherited the default ACL of its directory.
    match fremovexattr(new_file, "system.posix_acl_access") {
        Ok(()) | Err(Errno::NODATA | Errno::NOTSUP) => {}
        Err(error) => return Err(error.into()),
    }
    let (mut names, mut value) = (Vec::with_capacity(MAX_BYTES), Vec::with_capacity(MAX_BYTES));
    match flistxattr(old_file, spare_capacity(&mut names)) {
        Ok(_) | Err(Errno::NOTSUP) => {}
        Err(error) => return Err(error.into()),
    }
    for name in names.split(|&byte| byte == 0) {
        // IMA and EVM attributes are digests of the old file.
        if matches!(name, b"" | b"security.ima" | b"security.evm") {
            continue;
        }
        value.clear();
        let result = fgetxattr(old_file, name, spare_capacity(&mut value))
            .and_then(|_| fsetxattr(new_file, name, &value, XattrFlags::empty()));
        if name.starts_with(b"system.") {
            result?;
        }
    }
    Ok(())
}

pub(super) fn is_mount_point(path: &Path) -> bool {
    statx(CWD, path, AtFlags::empty(), StatxFlags::empty())
        .is_ok_and(|status| status.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
}

/// Opening `/dev/fd/N` does not inherit the flags of `N`, so they are read from its `fdinfo` file.
pub(super) fn has_append_flag(fdinfo_path: &Path) -> bool {
    let fdinfo = fs::read_to_string(fdinfo_path).unwrap_or_default();
    let flags = fdinfo.lines().find_map(|line| line.strip_prefix("flags:"));
    let flags = flags.and_then(|octal| u32::from_str_radix(octal.trim(), 8).ok());
    flags.is_some_and(|flags| flags & OFlags::APPEND.bits() != 0)
}
