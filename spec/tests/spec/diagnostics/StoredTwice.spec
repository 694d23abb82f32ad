option a
option b
record Item {
    count: u8 if a
    count: u16 if b
}
