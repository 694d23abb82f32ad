record Item {
    length: size u8
    text: cstring
}
