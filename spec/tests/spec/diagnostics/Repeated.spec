versions {
    1 default
    2 default
}
file Twice {
    version u8
    version u8
}
