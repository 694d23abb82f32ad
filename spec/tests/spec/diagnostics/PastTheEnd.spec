record Blob { data: bytes[end] }
record Boxed { blob: Blob }
record Many { blobs: list[u8] of Blob }
file Checked {
    boxed: Boxed
    checksum: u32
}
