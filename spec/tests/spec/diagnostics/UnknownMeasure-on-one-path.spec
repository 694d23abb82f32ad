option wide
record Item {
    length: size u8 if wide
    text: string[length]
}
