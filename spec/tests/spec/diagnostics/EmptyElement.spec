option wide
record Item { value: u8 if wide }
file Items {
    items: list[u8] of Item
    shorts: list[end] of u16 padded 4
}
