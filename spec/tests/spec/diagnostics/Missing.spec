file Archive {
    version u8
    directory[u8] {
        kind u8
        offset u8
    }
}
