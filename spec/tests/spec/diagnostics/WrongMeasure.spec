record Item {
    length: size u8
    parts: list[length] of u16
}
