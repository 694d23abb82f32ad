record Columns {
    rows: count u8
    left: list[rows] of u8
    right: list[rows] of u8
}
