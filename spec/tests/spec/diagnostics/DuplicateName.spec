record Item {
    line_count: u8
    lineCount: u8
    n: count u8
    n: list[n] of u8
}
file Item {}
